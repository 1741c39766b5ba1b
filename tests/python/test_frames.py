"""Indexes, nulls, nested columns and bipartite graphs, in frames, arrays and Parquet."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import clusterability as c
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore:No arc has a reverse")

CALLS = pd.DataFrame({"p": list("aabca"), "q": list("bccab"), "n": [5, 1, 1, 2, 1], "m": 0.5})
EXPECTED_ARCS = {"a,b", "a,c", "b,c", "c,a"}


def get_arcs(source: Any, **options: Any) -> set[str]:
    c.Graph(source, **options).write_edges("e.csv")
    return set(Path("e.csv").read_text().splitlines()[1:])


def get_node_rows(source: Any, **options: Any) -> list[str]:
    c.Graph(source, **options).write_nodes("n.csv")
    return Path("n.csv").read_text().splitlines()[1:]


@pytest.mark.parametrize("text", ["string", object])
def test_an_index_is_read_as_the_first_columns(text: Any) -> None:
    calls = CALLS.astype({"p": text, "q": text})
    for frame in (calls.groupby(["p", "q"]).sum(), calls.set_index("p"), calls[calls.n > 0][::-1]):
        frame.to_parquet("t.parquet")
        assert get_arcs(frame) == get_arcs("t.parquet") == EXPECTED_ARCS
    assert get_arcs(calls.groupby(["p", "q"]).size()) == EXPECTED_ARCS
    range_indexed = pd.DataFrame({"parent": [2, 0, 0]}, pd.RangeIndex(1, 4, name="child"))
    assert get_arcs(range_indexed) == {"2,1", "0,2", "0,3"}

    people = pd.DataFrame({"id": list("abz"), "team": list("xyx")}).astype(text).set_index("id")
    assert get_node_rows(calls, nodes=people) == ["a,x", "b,y", "c,", "z,x"]
    people.to_parquet("people.parquet")
    with pytest.warns(UserWarning, match="leaves out 1 node"):
        assert get_node_rows("t.parquet", nodes="people.parquet") == ["a,x", "b,y", "c,", "z,x"]


def test_a_null_or_masked_endpoint_creates_no_arc() -> None:
    encoded = pa.table({"a": [1, 2], "b": pa.array([3, None]).dictionary_encode()})
    for source in (encoded, np.ma.array([[1, 3], [2, 3]], mask=[[0, 0], [0, 1]])):
        with pytest.raises(ValueError, match=r"row 1: the target id is null.*skip_missing=True"):
            c.Graph(source)
        assert get_arcs(source, skip_missing=True) == {"1,3"}


def test_list_and_struct_ids_are_rejected() -> None:
    for values in ([[1], [2]], [{"x": 1}, {"x": 2}]):
        for make in (pa.table, pd.DataFrame):
            with pytest.raises(ValueError, match="neither integers nor strings"):
                c.Graph(make({"a": [1, 2], "b": values}))


def test_decimals_are_ids_in_frames_and_parquet() -> None:
    ids = pa.array([Decimal(-1), Decimal(10**30)], pa.decimal128(38, 0))
    table = pa.table({"a": ids, "b": pa.array([Decimal(7)] * 2, pa.decimal128(9, 2))})
    pq.write_table(table, "t.parquet")
    assert get_arcs(table) == get_arcs("t.parquet") == {"-1,7", f"{10**30},7"}


def test_nodes_that_are_equal_are_one_node() -> None:
    edges = [((0, 1), (0, 2)), ((np.int64(0), np.int64(1)), (0, 3))]
    assert c.Graph(nx.Graph([edge[::-1] for edge in edges])).nodes == c.Graph(edges).nodes == 3


def test_ids_keep_their_input_type() -> None:
    numbers = pd.DataFrame({"a": [1, 2, -3], "b": [2, -3, 1]})
    assert c.test(numbers).node_names.tolist() == [1, 2, -3]
    c.convert(numbers.abs().astype(str), "g.csr")
    for graph in (numbers.abs().astype(str), "g.csr", c.rewire("g.csr")):
        assert c.test(graph).node_names.tolist() == ["1", "2", "3"]


def test_bipartite_sides_come_from_a_keyword_an_attribute_or_a_shape() -> None:
    ratings = pd.DataFrame({"userId": [0, 0, 1], "movieId": [0, 2, 0], "stars": [5, 1, 4]})
    with pytest.raises(ValueError, match="Give bipartite=True"):
        c.Graph(ratings)
    result = c.test(ratings, bipartite=True, where="stars>=4")
    assert (result.node_names.tolist(), result.node_sides.tolist()) == ([0, 1, 0], [1, 1, 2])
    assert c.test([(1, 2)]).node_sides is None

    matrix = sparse.coo_array((ratings.stars, (ratings.userId, ratings.movieId)), shape=(2, 4))
    assert c.Graph(matrix).info.sides == [2, 4] and get_arcs(matrix) == {"0,0", "0,2", "1,0"}
    events = nx.davis_southern_women_graph()
    assert c.Graph(events, bipartite=True).info.sides == [18, 14]
    assert c.Graph(igraph.Graph.Full_Bipartite(2, 3), bipartite=True).bipartite


def test_suggested_columns_for_integer_labels_give_the_expected_graph() -> None:
    endpoints = np.random.default_rng(1).integers(0, 20, (60, 2))
    frame = pd.DataFrame(np.column_stack([np.arange(60), endpoints]))
    with pytest.raises(ValueError, match=r'columns="1,2"$'):
        c.Graph(frame)
    assert get_arcs(frame, columns="1,2") == get_arcs(endpoints)
