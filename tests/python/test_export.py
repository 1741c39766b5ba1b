"""Export of graphs to other libraries, and round trips."""

import datetime
import json
import subprocess

import clusterability as c
import networkit as nk
import numpy as np
import polars as pl
import pytest

TARGETS = ["scipy", "igraph", "networkx", "networkit"]
NAMED_EDGES = [("b", "a"), ("a", "é"), ("é", "a"), ("7", "b")]
GRAPHS = {
    "numbers with gaps": lambda: c.Graph([(5, 2**40), (2**40, 5), (-3, 5)], nodes=[99]),
    "strings": lambda: c.Graph(NAMED_EDGES, nodes={"a": "x", "b": "y", "alone": "x"}),
    "undirected": lambda: c.Graph(NAMED_EDGES, undirected=True),
    "bipartite": lambda: c.Graph([("u", "x"), ("v", "x"), ("v", "y")], bipartite=True),
    "ids on both sides": lambda: c.Graph([(1, 1), (1, 2), (2, 1), (3, 1)], bipartite=True),
    "blocks": lambda: c.generate("sbm", nodes=9000, p_in=0.05, p_out=0.0001),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", GRAPHS)
def test_a_round_trip_keeps_the_graph(kind, target):
    graph = GRAPHS[kind]()
    has_classes = graph.node_classes is not None
    read_options = {"class_column": "class"} if has_classes and target != "scipy" else {}
    reloaded = c.Graph(getattr(graph, f"to_{target}")(), **read_options)
    for key in ("fingerprint", "nodes", "arcs", "directed", "sides", "classes"):
        assert reloaded.info[key] == graph.info[key], key
    assert np.array_equal(reloaded.node_classes, graph.node_classes)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_library_gets_the_arcs_under_their_names():
    graph = GRAPHS["strings"]()
    names = graph.node_names
    assert names.tolist() == ["7", "a", "alone", "b", "é"]
    assert graph.node_classes.tolist() == [None, "x", "x", "y", None]
    endpoints_by_target = {
        "edges": graph.edges(names=False),
        "scipy": np.transpose(graph.to_scipy().nonzero()),
        "igraph": graph.to_igraph().get_edgelist(),
        "networkit": list(graph.to_networkit().iterEdges()),
    }
    for target, endpoints in endpoints_by_target.items():
        assert set(map(tuple, names[np.array(endpoints)])) == set(NAMED_EDGES), target
    assert set(map(tuple, graph.edges())) == set(graph.to_networkx().edges) == set(NAMED_EDGES)
    assert graph.to_networkx().nodes["b"] == {"class": "y"}

    undirected = GRAPHS["undirected"]()
    assert (len(undirected.edges()), undirected.to_scipy("int8").sum()) == (3, 6)
    changed = undirected.to_scipy()
    changed.data[0] = 0
    assert c.Graph(changed).arcs == 5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_networkit_graphs_and_lazy_frames_are_read():
    networkit_graph = nk.Graph(5)
    networkit_graph.addEdge(0, 4)
    networkit_graph.addEdge(4, 3)
    networkit_graph.removeNode(1)
    graph = c.Graph(networkit_graph)
    assert (graph.node_names.tolist(), graph.directed) == ([0, 2, 3, 4], False)
    assert graph.edges().tolist() == [[0, 4], [3, 4]]

    rows = pl.LazyFrame({"source": [1, 2, 3], "target": [2, 3, 1]})
    assert c.Graph(rows.filter(pl.col("source") > 1)).edges().tolist() == [[2, 3], [3, 1]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", GRAPHS)
def test_parquet_lists_round_trip(kind, tmp_path):
    graph = GRAPHS[kind]()
    edges = tmp_path / "edges.parquet"
    nodes = tmp_path / "nodes.parquet"
    graph.write_edges(edges)
    graph.write_nodes(nodes)
    written = pl.read_parquet(edges)[:, :2].to_numpy()
    assert np.array_equal(written.astype(str), graph.edges().astype(str))
    reloaded = c.Graph(edges, nodes=nodes)
    for key in ("fingerprint", "directed", "sides", "classes"):
        assert reloaded.info[key] == graph.info[key], key


def test_parquet_densities_equal_those_in_csv(tmp_path):
    c.generate("web", tmp_path / "g.csr", nodes=70_000)
    for name in ("d.csv", "d.parquet"):
        command = ["delta-run", "g.csr", "--fraction=1", "--pairs=0", "--densities", name]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert pl.read_parquet(tmp_path / "d.parquet").equals(
        pl.read_csv(tmp_path / "d.csv", infer_schema_length=None)
    )


def test_a_history_is_shared_with_the_programs(tmp_path):
    history = tmp_path / "history.jsonl"
    graph = c.generate("sbm", tmp_path / "g.csr", nodes=600, p_in=0.2, p_out=0.002)
    first = c.test(graph, history=history, date=datetime.date(2030, 1, 1))
    assert (first.date, first.alerts, first.settings.pairs) == ("2030-01-01", [], 4096)
    command = ["delta-run", tmp_path / "g.csr", "--history", history, "--date=2030-01-01"]
    subprocess.run(command, check=True, capture_output=True)
    assert json.loads(history.read_text()) == first.to_dict()

    swapped = graph.edges()[:, ::-1]
    second = c.test(swapped, history=history, date="2030-01-02")
    assert [alert.code for alert in second.alerts] == ["degrees-flipped"]
    assert "Trend" in second.to_html() and str(second).startswith("Alert")
    assert c.test(swapped, history=history, date="2030-01-02", accept=True).alerts == []
    with pytest.raises(ValueError, match="need a history"):
        c.test(graph, accept=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_size_tolerance_sets_the_threshold_of_the_size_alert() -> None:
    def get_alert_codes(node_count: int, date: str, size_tolerance: float | None) -> list[str]:
        edges = [
            (node, (node + step) % node_count) for node in range(node_count) for step in (1, 2)
        ]
        result = c.test(edges, history="h", date=date, pairs=0, size_tolerance=size_tolerance)
        return [alert.code for alert in result.alerts]

    assert get_alert_codes(1000, "2030-01-01", None) == []
    assert get_alert_codes(700, "2030-01-02", None) == ["size-jumped"]
    assert get_alert_codes(700, "2030-01-02", 0.4) == []
    with pytest.raises(ValueError, match=r"^size_tolerance must be"):
        get_alert_codes(700, "2030-01-03", -1)
