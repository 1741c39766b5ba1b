"""Files that igraph, NetworkX and NetworKit write give the graphs that they were written from."""

from typing import Any

import clusterability as c
import igraph
import networkit as nk
import networkx as nx
import pytest


def get_fingerprint(source: Any, **options: Any) -> str:
    return str(c.Graph(source, **options).info.fingerprint)


def make_sparse_graph(directed: bool) -> Any:
    """Return a weighted graph with isolated nodes, the last one among them."""
    graph = nx.gnm_random_graph(200, 300, seed=1, directed=directed)
    graph.add_node(200)
    nx.set_edge_attributes(graph, 1.5, "weight")
    return graph


def relabel_from_one(graph: Any) -> Any:
    return nx.convert_node_labels_to_integers(graph, 1)


@pytest.mark.parametrize("directed", [True, False])
def test_networkx_files_are_read(directed: bool) -> None:
    graph = nx.relabel_nodes(make_sparse_graph(directed), lambda node: f"<{node}> & é")
    for write, name in [
        (nx.write_gml, "g.gml"),
        (nx.write_graphml, "g.graphml.gz"),
        (nx.write_pajek, "g.net"),
    ]:
        write(graph, name)
        assert get_fingerprint(name) == get_fingerprint(graph), name
    nx.write_adjlist(graph, "g.adjlist", delimiter="\t")
    assert get_fingerprint("g.adjlist", directed=directed) == get_fingerprint(graph)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("directed", [True, False])
def test_igraph_files_are_read(directed: bool) -> None:
    numbered = make_sparse_graph(directed)
    graph = igraph.Graph(201, list(numbered.edges), directed)
    graph.write_pajek("g.net")
    assert get_fingerprint("g.net") == get_fingerprint(relabel_from_one(numbered))
    graph.write_dimacs("g.max", 0, 1, [1] * graph.ecount())
    assert get_fingerprint("g.max", directed=directed) == get_fingerprint(
        relabel_from_one(numbered)
    )
    graph.vs["name"] = [f"<{node}> & é" for node in range(201)]
    for write, name in [(graph.write_gml, "g.gml"), (graph.write_graphml, "g.graphml")]:
        write(name)
        assert get_fingerprint(name) == get_fingerprint(graph), name
    igraph.Graph.Full_Bipartite(2, 3).write_pajek("two.net")
    assert c.Graph("two.net").info.sides == [2, 3]


@pytest.mark.parametrize("weight", [None, "weight"])
def test_networkit_files_are_read(weight: str | None) -> None:
    numbered = make_sparse_graph(directed=False)
    graph = nk.nxadapter.nx2nk(numbered, weight)
    nk.writeGraph(graph, "metis", nk.Format.METIS)
    assert get_fingerprint("metis") == get_fingerprint(relabel_from_one(numbered))
    for kind in (nk.Format.GML, nk.Format.GraphML):
        nk.writeGraph(graph, f"g.{kind.name}", kind)
        assert get_fingerprint(f"g.{kind.name}") == get_fingerprint(numbered), kind
