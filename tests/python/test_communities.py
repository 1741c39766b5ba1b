import pickle

import clusterability as c
import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest


def get_node_sets(result):
    return [set(result.node_names[result.labels == label]) for label in range(result.communities)]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("resolution", [1, 2.5])
def test_modularity_matches_networkx(directed, resolution):
    graph = nx.planted_partition_graph(8, 40, 0.2, 0.02, seed=1, directed=directed)
    result = c.cluster(graph, resolution=resolution)
    groups = get_node_sets(result)
    assert result.modularity == pytest.approx(nx.community.modularity(graph, groups), abs=1e-12)
    assert result.modularity_at_resolution == pytest.approx(
        nx.community.modularity(graph, groups, resolution=resolution), abs=1e-12
    )
    assert result.largest[0].conductance == pytest.approx(
        nx.conductance(nx.MultiGraph(list(graph.edges)), groups[0])
    )
    assert all(nx.is_connected(graph.subgraph(group).to_undirected()) for group in groups)


def test_planted_communities_are_recovered():
    graph = nx.planted_partition_graph(20, 50, 0.25, 0.01, seed=2)
    result = c.cluster(graph)
    assert result.verdict == "real"
    assert igraph.compare_communities(result.labels, result.node_names // 50, "nmi") > 0.99


def test_both_levels_follow_the_node_order():
    graph = nx.Graph()
    graph.add_nodes_from(reversed(range(1500)))
    graph.add_edges_from(nx.ring_of_cliques(300, 5).edges)
    result = c.cluster(graph)
    assert igraph.compare_communities(result.labels, np.array(graph) // 5, "nmi") == 1
    assert (result.verdict, result.parent.verdict) == ("real", "arbitrary")
    assert result.borders.kind == "spatial"
    parents = nx.utils.groups(dict(zip(graph, result.parent_labels, strict=True))).values()
    assert result.parent.modularity == pytest.approx(nx.community.modularity(graph, parents))
    assert c.score_labels(graph, result).modularity == pytest.approx(result.modularity)
    assert c.cluster(graph, resolution=1).parent_labels is None


def test_labels_match_the_program(run_program):
    graph = c.generate("web", "g.csr", nodes=3000)
    result = c.cluster(graph, "python.csv", seed=5)
    program_result = run_program("delta-cluster g.csr program.parquet --seed 5")
    assert result.held_out_modularity == program_result["held_out_modularity"]
    assert result.labels.dtype == np.uint32
    table = pl.DataFrame(pickle.loads(pickle.dumps(result)).table())
    assert table.rows() == pl.read_csv("python.csv").rows()
    assert table.rows() == pl.read_parquet("program.parquet").rows()
    assert "Links between the largest" in result.to_html()
    assert c.score_labels(graph, "program.parquet").modularity == pytest.approx(result.modularity)


def test_classes_are_scored():
    graph = nx.karate_club_graph()
    clubs = dict(graph.nodes(data="club"))
    groups = [{node for node in graph if clubs[node] == club} for club in set(clubs.values())]
    scores = c.score_labels(graph, nodes=clubs)
    assert scores.modularity == pytest.approx(nx.community.modularity(graph, groups, weight=None))
    for scored in scores.classes:
        members = [node for node in graph if clubs[node] == scored.name]
        assert scored.mean_local_density == pytest.approx(nx.average_clustering(graph, members))


def test_invalid_resolution_is_rejected():
    with pytest.raises(ValueError, match=r"^resolution must be above 0"):
        c.cluster([(1, 2), (2, 1)], resolution=0)
