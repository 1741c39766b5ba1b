"""The keywords for reading, which the library's `ReadOptions` declares."""

import os
import re
import subprocess
from pathlib import Path

import clusterability as c
import pytest
from clusterability._keywords import Limits, Options


@pytest.fixture(autouse=True)
def write_edge_list(use_temp_directory):
    Path("edges.txt").write_text("a;b;n\n1;2;5\n2;3;1\n3;;5\n")


def find_flags(text):
    return {flag.replace("-", "_") for flag in re.findall(r"(?m)^ {6}--([\w-]+)", text)}


def test_keywords_are_the_flags():
    manual = subprocess.check_output(["delta-convert", "--help"], text=True)
    section = manual.split("Reading edge lists:")[1].split("Output and resources:")[0]
    keywords = Options.__annotations__.keys() - Limits.__annotations__.keys()
    # The most common flags are listed above their section.
    assert find_flags(section) <= keywords <= find_flags(manual)


def test_reads_with_all_keywords():
    nodes = os.fsdecode(b"nodes\xff.csv") if os.uname().sysname == "Linux" else "nodes.csv"
    Path(nodes).write_text("id,age,kind\n1,7,x\n2,7,y\n9,7,y\n")
    info = c.Graph(
        "edges.txt",
        undirected=True,
        header=True,
        delimiter=";",
        columns=[1, "b"],
        bipartite=False,
        where="n>=5",
        skip_missing=True,
        format="EdgeList",
        nodes=nodes,
        class_column="kind",
    ).info
    assert (info.nodes, info.arcs, info.classes, info.directed) == (3, 2, 2, False)


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"header": "yes"}, TypeError, "header cannot be 'yes'"),
        ({"delimiter": 9}, TypeError, "delimiter cannot be 9"),
        ({"columns": [1, 2, 3]}, TypeError, "columns cannot be"),
        ({"delimiter": "ab"}, ValueError, "delimiter: expected one ASCII character"),
        ({"format": "dot"}, ValueError, "format: .*edgelist.*tgf"),
        ({"where": "n"}, ValueError, "where: .* is not a condition"),
    ],
)
def test_error_names_invalid_keyword(keywords, error, message):
    with pytest.raises(error, match=message):
        c.Graph("edges.txt", **keywords)


def test_rejects_keywords_for_csr_file():
    c.convert("edges.txt", "g.csr", columns="a,b", skip_missing=True, directed=True)
    with pytest.raises(ValueError, match=r"not apply to a \.csr file, but undirected=True"):
        c.Graph("g.csr", undirected=True)
    assert c.Graph("g.csr", skip_missing=False).info.arcs == 2
