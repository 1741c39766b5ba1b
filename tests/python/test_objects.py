import os
import random
from pathlib import Path

import clusterability as c
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import io, sparse


def get_fingerprint(source, **options):
    return c.Graph(source, **options).info.fingerprint


def get_csv_fingerprint(rows, **options):
    Path("g.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in rows))
    return get_fingerprint("g.csv", **{"directed": True, **options})


@pytest.mark.parametrize(
    "format_id", [int, lambda id: id - 50, lambda id: id + 2**63, lambda id: f"é{id}"]
)
def test_every_table_type_matches_its_csv(format_id):
    ids = np.random.default_rng(1).integers(0, 3000, (70_000, 2))
    rows = [(format_id(a), format_id(b)) for a, b in ids.tolist()]
    array = np.array(rows)
    columns = {"weight": np.ones(len(rows)), "to": array[:, 1], "from": array[:, 0]}
    tables = [rows, array, np.asfortranarray(array), array.astype(object), pd.DataFrame(array)]
    tables += [
        pd.DataFrame(columns),
        pl.DataFrame(columns),
        pa.table(columns),
        nx.MultiDiGraph(rows),
    ]
    if format_id is int:
        tables += [array.astype(kind) for kind in ("u2", ">i4", "f8")] + [
            pd.DataFrame(array).astype("category")
        ]
    assert {get_fingerprint(table) for table in tables} == {get_csv_fingerprint(rows)}
    assert get_fingerprint(pd.DataFrame(array), columns=[1, 0]) == get_csv_fingerprint(
        [(b, a) for a, b in rows]
    )


@pytest.mark.parametrize("directed", [True, False])
def test_graph_objects_keep_isolated_nodes_and_directedness(directed):
    graph = nx.gnm_random_graph(300, 200, seed=1, directed=directed)
    Path("nodes.txt").write_text("\n".join(map(str, graph)))
    expected = get_csv_fingerprint(graph.edges, directed=directed, nodes="nodes.txt")
    assert get_fingerprint(graph) == get_fingerprint(igraph.Graph.from_networkx(graph)) == expected
    assert get_fingerprint(nx.to_scipy_sparse_array(graph), directed=directed) == expected
    assert get_fingerprint(np.array(graph.edges), nodes=range(300), directed=directed) == expected


def test_undirected_densities_match_networkx_clustering():
    graph = nx.les_miserables_graph()
    result = c.test(graph)
    assert dict(zip(result.node_names, result.densities, strict=True)) == pytest.approx(
        nx.clustering(graph)
    )
    assert c.test(nx.grid_2d_graph(3, 3)).node_names[0] == "(0, 0)"


def test_classes_come_from_an_attribute_or_a_mapping():
    club = nx.karate_club_graph()
    models = [
        c.estimate_classes(club, class_column="club"),
        c.estimate_classes(igraph.Graph.from_networkx(club), class_column="club"),
        c.estimate_classes(list(club.edges), directed=False, nodes=dict(club.nodes(data="club"))),
        c.estimate_classes(
            list(club.edges), directed=False, nodes=pd.Series(dict(club.nodes(data="club")))
        ),
    ]
    people = pd.DataFrame(list(club.nodes(data="club")), columns=["id", "club"])
    models += [
        c.estimate_classes(club.edges, undirected=True, nodes=people),
        c.estimate_classes(
            club.edges, undirected=True, nodes=people.assign(age=1), class_column="club"
        ),
    ]
    assert c.Graph(club.edges, undirected=True, nodes=people.id).info.classes == 0
    for model in models:
        assert [(node_class.name, node_class.size) for node_class in model.classes] == [
            ("Mr. Hi", 17),
            ("Officer", 17),
        ]
        assert model.probabilities[1].p == pytest.approx(11 / 17**2)


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        (np.zeros((3, 3)), "shape"),
        (np.array([[1, 2], [1.5, 2]]), "row 1: the id 1.5"),
        (pd.DataFrame({"a": [2, 3], "b": [1, None]}), "row 1: the target id is null"),
        (
            pd.DataFrame({"a": ["y", "z"], "b": ["x", None]}).convert_dtypes(),
            "row 1: the target id is null",
        ),
        (pd.DataFrame({"id": [1], "user": [2], "friend": [3]}), "columns"),
        (pd.DataFrame({"n": [1], "rater": [2], "ratee": [3]}), "columns"),
        (nx.to_pandas_adjacency(nx.karate_club_graph()), "columns"),
        (nx.Graph([(1, "1")]), "one name"),
        ([("", "a")], "blank"),
        (np.zeros((0, 2), int), "no nodes"),
    ],
)
def test_invalid_sources_are_rejected(source, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        c.test(source)


def test_an_explicit_zero_is_not_an_arc():
    assert c.Graph(sparse.coo_array(([1, 0], ([0, 1], [1, 2])), shape=(4, 4))).arcs == 1


def test_planarity_agrees_with_networkx():
    graphs = [
        nx.complete_graph(5),
        nx.complete_bipartite_graph(3, 3),
        nx.petersen_graph(),
        nx.grid_2d_graph(30, 30),
    ]
    sizes = random.Random(1).choices(range(8, 400), k=300)
    graphs += [
        nx.gnm_random_graph(n, int(n * (0.7 + 10 / n)), seed=seed) for seed, n in enumerate(sizes)
    ]
    expected = [nx.is_planar(graph) for graph in graphs]
    assert [c.estimate_planarity(graph).verdict == "planar" for graph in graphs] == expected
    assert 50 < sum(expected) < 250


@pytest.mark.skipif(not os.environ.get("CLUSTERABILITY_SHARED"), reason="needs the public graphs")
def test_planarity_agrees_with_networkx_on_minnesotas_roads():
    path = Path(os.environ["CLUSTERABILITY_SHARED"], "graphs/road-minnesota.mtx")
    assert not nx.is_planar(nx.from_scipy_sparse_array(io.mmread(path, spmatrix=False)))
    assert c.estimate_planarity(path).verdict == "non-planar"


def test_a_pandas_index_in_parquet_is_not_an_endpoint_candidate():
    pd.DataFrame({"who": [1, 2, 3], "whom": [2, 1, 1]}, index=[7, 3, 9]).to_parquet("g.parquet")
    assert get_fingerprint("g.parquet") == get_csv_fingerprint([(1, 2), (2, 1), (3, 1)])


def test_a_frame_is_directed_as_its_file_would_be():
    edges = pd.DataFrame({"Source": [1, 2], "Target": [2, 3]})
    with pytest.warns(UserWarning, match="undirected"):
        assert c.Graph(edges).directed
    assert not c.Graph(edges.assign(Type="Undirected")).directed
    assert c.Graph(edges.assign(Type="Undirected"), directed=True).directed
