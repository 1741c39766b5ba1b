"""Outputs replace only their own kind, and keep names as text."""

import csv
from pathlib import Path

import clusterability as cl
import pytest

WRITERS = {
    "edges": lambda graph, path, **keywords: graph.write_edges(path, **keywords),
    "nodes": lambda graph, path, **keywords: graph.write_nodes(path, **keywords),
    "cluster": cl.cluster,
    "sample": lambda graph, path, **keywords: cl.sample(graph, path, fraction=1, **keywords),
    "rewire": cl.rewire,
    "generate": lambda _, path, **keywords: cl.generate("caveman", path, cliques=2, **keywords),
    "from_model": lambda graph, path, **keywords: cl.from_model(
        cl.estimate_classes(graph, exact=True), path, **keywords
    ),
    "convert": lambda _, path, **keywords: cl.convert([(1, 2), (2, 3)], path, **keywords),
}


@pytest.mark.parametrize("name", WRITERS)
def test_another_kind_of_file_is_replaced_only_with_force(name):
    graph = cl.generate("caveman", cliques=2)
    path = Path("out")
    contents = b"source,target\n2,3\n1,2\n"
    path.write_bytes(contents)
    with pytest.raises(ValueError, match="force=True"):
        WRITERS[name](graph, path)
    assert path.read_bytes() == contents
    WRITERS[name](graph, path, force=True)
    assert path.read_bytes() != contents
    WRITERS[name](graph, path)
    path.chmod(0o444)
    with pytest.raises(ValueError, match="write-protected"):
        WRITERS[name](graph, path, force=True)


@pytest.mark.parametrize("function", [cl.cluster, cl.sample, cl.rewire])
def test_the_output_is_checked_before_the_graph_is_loaded(function):
    Path("out.csv").write_text("mine")
    with pytest.raises(ValueError, match="was not replaced"):
        function("missing.csv", "out.csv")


def test_an_output_inside_the_source_directory_is_an_error():
    Path("parts").mkdir()
    Path("parts/0.txt").write_text("1 2\n2 3\n")
    with pytest.raises(ValueError, match="inside the input directory"):
        cl.cluster(cl.Graph("parts"), "parts/out.csv", force=True)


def test_a_parquet_file_from_another_writer_is_kept():
    pandas = pytest.importorskip("pandas")
    pandas.DataFrame({"source": [1, 2], "target": [2, 3]}).to_parquet("mine.parquet")
    with pytest.raises(ValueError, match="was not replaced"):
        cl.generate("caveman", "mine.parquet")


@pytest.mark.parametrize("name", ["edges", "nodes", "cluster", "sample", "rewire"])
@pytest.mark.parametrize(("exact_csv", "expected"), [(False, "'=1+1"), (True, "=1+1")])
def test_a_formula_is_escaped_unless_exact_csv_is_given(name, exact_csv, expected):
    graph = cl.Graph([("=1+1", "@alice"), ("@alice", "-7"), ("-7", "=1+1")])
    WRITERS[name](graph, "out.csv", exact_csv=exact_csv)
    with open("out.csv", newline="") as file:
        assert {row[0] for row in list(csv.reader(file))[1:]} == {expected, "@alice", "-7"}
