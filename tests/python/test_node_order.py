"""Per-node arrays follow a graph object's node order, and `score_labels` reads them back."""

import pickle
import random
from collections.abc import Callable
from typing import Any

import clusterability as c
import igraph
import networkit as nk
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAME_FUNCTIONS: dict[str, Callable[[int], Any]] = {
    "integers": int,
    "negative integers": lambda node: node - 50,
    "strings": lambda node: f"n{node}",
    "digits": str,
    "mixed": lambda node: [node, f"n{node}", (node, 0), 2**64 + node][node % 4],
}


def make_shuffled_graph(get_name: Callable[[int], Any] = int) -> Any:
    planted = nx.planted_partition_graph(6, 20, 0.5, 0.02, seed=1)
    graph = nx.Graph()
    for node in random.Random(1).sample(list(planted), len(planted)):
        graph.add_node(get_name(node), block=f"b{node // 20}")
    graph.add_edges_from((get_name(source), get_name(target)) for source, target in planted.edges)
    return graph


@pytest.mark.parametrize("name_kind", NAME_FUNCTIONS)
def test_arrays_follow_networkx_order(name_kind: str) -> None:
    source = make_shuffled_graph(NAME_FUNCTIONS[name_kind])
    expected_names = list(map(str, source))
    graph = c.Graph(source, class_column="block")
    communities = pickle.loads(pickle.dumps(c.cluster(graph)))
    outcome = c.test(source, fraction=1)
    for result in (graph, communities, outcome, c.rewire(graph), graph.to_scipy()):
        assert list(map(str, result.node_names)) == expected_names
    assert graph.node_classes.tolist() == [block for _, block in source.nodes(data="block")]
    assert outcome.densities == pytest.approx(list(nx.clustering(source).values()))
    assert outcome.density_table()["neighbors"].tolist() == [degree for _, degree in source.degree]
    assert (graph.to_scipy() != nx.to_scipy_sparse_array(source)).nnz == 0
    assert graph.to_igraph().degree() == [degree for _, degree in source.degree]
    modularity = igraph.Graph.from_networkx(source).modularity(communities.labels)
    assert modularity == pytest.approx(communities.modularity)
    for subset in (c.test(graph, sample_size=30), c.sample(graph, fraction=0.5).sample):
        names = list(map(str, subset.node_names))
        assert len(names) >= 30
        assert names == [name for name in expected_names if name in names]


def test_labels_follow_igraph_and_networkit_order() -> None:
    source = make_shuffled_graph(NAME_FUNCTIONS["strings"])
    igraph_graph = igraph.Graph.from_networkx(source, vertex_attr_hashable="name")
    networkit_graph = nk.nxadapter.nx2nk(source)
    name_attribute = networkit_graph.attachNodeAttribute("name", str)
    for index, name in enumerate(source):
        name_attribute[index] = name
    for graph in (igraph_graph, networkit_graph):
        result = c.cluster(graph)
        assert result.node_names.tolist() == list(source)
        assert igraph_graph.modularity(result.labels) == pytest.approx(result.modularity)


def test_order_survives_conversion_and_pickling_and_added_nodes_come_last() -> None:
    graph = c.convert(nx.Graph([("c", "b")]), "g.csr", nodes=["a"]).graph
    assert pickle.loads(pickle.dumps(graph)).node_names.tolist() == ["c", "b", "a"]
    assert c.Graph("g.csr").node_names.tolist() == ["a", "b", "c"]


def test_bipartite_sides_follow_input_order() -> None:
    source = igraph.Graph([(0, 1), (2, 1), (2, 3), (4, 5)])
    source.vs["name"] = ["b", "b", "a", "a", "c", "d"]
    source.vs["type"] = [True, False] * 3
    graph = c.Graph(source, bipartite=True)
    result = c.cluster(graph)
    assert result.node_names.tolist() == source.vs["name"]
    assert result.node_sides.tolist() == graph.node_sides.tolist() == [2, 1] * 3
    mapping = dict(zip(graph.to_networkx(), result.labels, strict=True))
    for labels in (result, result.labels, mapping):
        assert c.score_labels(graph, labels).modularity == pytest.approx(result.modularity)

    events = nx.davis_southern_women_graph()
    result = c.cluster(events, bipartite=True)
    scores = c.score_labels(events, dict(zip(events, result.labels, strict=True)), bipartite=True)
    assert scores.modularity == pytest.approx(result.modularity)


@pytest.mark.parametrize("name_kind", NAME_FUNCTIONS)
def test_score_labels_accepts_every_container(name_kind: str) -> None:
    source = make_shuffled_graph(NAME_FUNCTIONS[name_kind])
    result = c.cluster(source)
    mapping = dict(reversed(list(zip(source, result.labels.tolist(), strict=True))))
    containers = [
        result,
        result.labels,
        result.labels.astype(float),
        [f"c{label}" for label in result.labels],
        pl.Series(result.labels),
        mapping,
        pd.Series(mapping),
        pd.Series(mapping, dtype="category"),
        pd.DataFrame(result.table()),
    ]
    if name_kind not in ("integers", "digits"):
        containers.append(pd.Series(result.labels))
    for labels in containers:
        assert c.score_labels(source, labels).modularity == pytest.approx(result.modularity)


def test_series_whose_index_is_the_node_set_is_matched_by_index() -> None:
    source = make_shuffled_graph()
    by_index = c.score_labels(source, pd.Series(np.arange(120) // 20))
    assert by_index.modularity == c.score_labels(source, class_column="block").modularity


def test_invalid_labels_are_rejected() -> None:
    graph = c.Graph(make_shuffled_graph())
    with pytest.raises(ValueError, match=r"shape \(119,\), expected \(120,\)"):
        c.score_labels(graph, np.zeros(119))
    with pytest.raises(ValueError, match="has none of its nodes"):
        c.score_labels(graph, {"x": 1})
    with pytest.raises(TypeError, match="not set"):
        c.score_labels(graph, {1, 2})
    assert "unlisted-nodes" in c.score_labels(graph, {0: "a"}).note_codes
