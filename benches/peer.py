"""The fastest known implementations of the same tasks with other tools.

Each prints seconds as JSON. Times exclude Python's start-up and imports, which favours these peers.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any


class StageTimer:
    """Times consecutive stages."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.last = time.perf_counter()

    def end_stage(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[stage], self.last = now - self.last, now


def time_delta(path: str, neighbors: str = "all") -> dict[str, Any]:
    """The paper's test, 500 times: polars reads, a masked GraphBLAS product counts, scipy tests.

    It needs "source target" lines with every id from 0 in use, and has no degree-corrected test.
    """
    import graphblas as gb
    import numpy as np
    import polars as pl
    from scipy import stats

    timer = StageTimer()
    endpoints = pl.read_csv(
        path, separator=" ", has_header=False, schema={"a": pl.UInt32, "b": pl.UInt32}
    )
    sources, targets = endpoints["a"].to_numpy(), endpoints["b"].to_numpy()
    n = int(max(sources.max(), targets.max())) + 1
    graph = gb.Matrix.from_coo(sources, targets, True, nrows=n, ncols=n)
    graph << gb.select.offdiag(graph)
    graph.wait()
    del endpoints, sources, targets
    timer.end_stage("load")
    neighborhoods = graph if neighbors == "out" else graph.ewise_add(graph.T, gb.binary.any).new()
    closing_arcs = gb.semiring.plus_pair[gb.dtypes.UINT32](neighborhoods @ graph.T).new(
        mask=neighborhoods.S
    )
    arcs = closing_arcs.reduce_rowwise(gb.monoid.plus[gb.dtypes.INT64]).new().to_dense(0)
    k = neighborhoods.reduce_rowwise(gb.agg.count).new().to_dense(0).astype(float)
    densities, random = arcs / np.maximum(k * (k - 1), 1), np.random.default_rng(0)
    for _ in range(500):
        sample = densities[random.choice(n, max(2, n // 100), replace=False)]
        stats.ttest_1samp(sample, graph.nvals / (n * (n - 1)), alternative="greater")
    timer.end_stage("run")
    return {**timer.seconds, "mean_local_density": densities.mean()}


def time_networkit(path: str) -> dict[str, float]:
    """The undirected clustering coefficient of every node, which is another quantity."""
    import networkit as nk

    timer = StageTimer()
    graph = nk.graphio.EdgeListReader(" ", 0, directed=False).read(path)
    graph.removeSelfLoops()
    timer.end_stage("load")
    nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run()
    timer.end_stage("run")
    return timer.seconds


def time_igraph(path: str) -> dict[str, float]:
    """The same in igraph."""
    import igraph as ig

    timer = StageTimer()
    graph = ig.Graph.Read_Edgelist(path, directed=False).simplify()
    timer.end_stage("load")
    graph.transitivity_local_undirected(mode="zero")
    timer.end_stage("run")
    return timer.seconds


def time_names(path: str) -> dict[str, float]:
    """Reads named endpoints and encodes them with one dictionary."""
    import polars as pl

    timer = StageTimer()
    pl.read_csv(
        path, separator="\t", has_header=False, schema={"a": pl.Categorical, "b": pl.Categorical}
    )
    timer.end_stage("load")
    return timer.seconds


def time_reader(kind: str, path: str) -> dict[str, float]:
    """Reads a graph format with igraph or NetworKit. Neither reads SIF or adjacency lists."""
    import igraph as ig
    import networkit as nk

    readers: dict[str, Callable[[str], object]] = {
        "metis": nk.graphio.METISGraphReader().read,
        "dimacs": lambda path: ig.Graph.Read_DIMACS(path, directed=True),
        "pajek": ig.Graph.Read_Pajek,
        "gml": ig.Graph.Read_GML,
        "graphml": ig.Graph.Read_GraphML,
    }
    if kind not in readers:
        return {}
    timer = StageTimer()
    graph = readers[kind](path)
    timer.end_stage("load")
    del graph
    return timer.seconds


def time_generator(library: str, model: str, out: str, source: str = "") -> dict[str, float]:
    """Generates the graph that the generators' benchmark asks delta-gen for, and writes it."""
    import igraph as ig
    import networkit as nk
    import numpy as np

    random = np.random.default_rng(1)
    degrees = (4 * (1 + random.pareto(1.5, 1_000_000))).astype(int)
    degrees[0] += degrees.sum() % 2
    probabilities = (np.eye(69) * 0.45 + 0.3).tolist()
    loaders: dict[str, Callable[[], Any]] = {
        "igraph": lambda: ig.Graph.Read_Edgelist(source),
        "networkit": lambda: nk.graphio.EdgeListReader(" ", 0, directed=True).read(source),
    }
    input_graph: Any = loaders[library]() if source else None

    def switch_edges() -> Any:
        switching = nk.randomization.EdgeSwitching(input_graph, 10.0, False)
        switching.run()
        return switching.getGraph()

    generators: dict[tuple[str, str], Callable[[], Any]] = {
        ("igraph", "er"): lambda: ig.Graph.Erdos_Renyi(7000, 0.333, directed=True),
        ("networkit", "er"): lambda: nk.generators.ErdosRenyiGenerator(
            7000, 0.333, True
        ).generate(),
        ("igraph", "sbm"): lambda: ig.Graph.SBM(probabilities, [100] * 69, directed=True),
        ("networkit", "sbm"): lambda: nk.generators.ClusteredRandomGraphGenerator(
            6910, 69, 0.75, 0.3
        ).generate(),
        ("igraph", "cm"): lambda: ig.Graph.Degree_Sequence(
            degrees.tolist(), random.permutation(degrees).tolist()
        ).simplify(),
        ("networkit", "cm"): lambda: nk.generators.ChungLuGenerator(degrees.tolist()).generate(),
        ("igraph", "caveman"): lambda: ig.disjoint_union([ig.Graph.Full(50, directed=True)] * 5000),
        ("igraph", "web"): lambda: ig.Graph.Barabasi(
            1_791_489, 16, directed=True, implementation="bag"
        ),
        ("networkit", "web"): lambda: nk.generators.BarabasiAlbertGenerator(
            16, 1_791_489
        ).generate(),
        ("igraph", "rewire"): lambda: input_graph.rewire(10 * input_graph.ecount()) or input_graph,
        ("networkit", "rewire"): switch_edges,
    }
    if (library, model) not in generators:
        return {}
    timer = StageTimer()
    graph = generators[library, model]()
    if library == "igraph":
        graph.write_edgelist(out)
    else:
        nk.graphio.EdgeListWriter(" ", 0).write(graph, out)
    timer.end_stage("load")
    return timer.seconds


def time_sampler(method: str, path: str) -> dict[str, float]:
    """Little Ball of Fur's 15% sample of the largest component, neither written nor scored."""
    import random

    import littleballoffur as fur
    import networkx as nx

    # Its forest fire samples from a set, which Python rejects since 3.11.
    sample = random.sample
    vars(random)["sample"] = lambda items, k: sample(
        list(items) if isinstance(items, set) else items, k
    )

    timer = StageTimer()
    graph = nx.read_edgelist(path, nodetype=int)
    timer.end_stage("load")
    graph = nx.convert_node_labels_to_integers(
        graph.subgraph(max(nx.connected_components(graph), key=len))
    )
    nodes = int(0.15 * len(graph))
    walk, fire = (
        fur.RandomWalkWithRestartSampler(nodes, p=0.15),
        fur.ForestFireSampler(nodes, p=0.7),
    )
    # Its edge samplers take a count of edges; these reach about as many nodes.
    edges = int(0.7 * nodes)
    samplers = {
        "rns": fur.RandomNodeSampler(nodes),
        "rnd": fur.DegreeBasedSampler(nodes),
        "rls": fur.RandomEdgeSampler(edges),
        "rli": fur.RandomEdgeSamplerWithInduction(edges),
        **dict.fromkeys(["rws", "rwi"], walk),
        **dict.fromkeys(["ffs", "ffi"], fire),
    }
    timer.end_stage("prepare")
    # It may return a view, whose edges are found only when they are asked for.
    list(samplers[method].sample(graph).edges)
    timer.end_stage("run")
    return timer.seconds


def time_communities(path: str) -> dict[str, float]:
    """NetworKit's parallel Louvain method, on the graph taken as undirected."""
    import networkit as nk
    import numpy as np
    import polars as pl

    timer = StageTimer()
    endpoints = pl.nth(0, 1)
    edges = (
        pl.read_csv(path, separator=" ", has_header=False)
        .select(low=pl.min_horizontal(endpoints), high=pl.max_horizontal(endpoints))
        .filter(pl.col("low") != pl.col("high"))
        .unique()
    )
    low, high = (column.to_numpy().astype(np.uint64) for column in edges)
    graph = nk.GraphFromCoo((low, high), int(high.max()) + 1)
    timer.end_stage("load")
    partition = nk.community.PLM(graph).run().getPartition()
    timer.end_stage("run")
    return timer.seconds | {"modularity": nk.community.Modularity().getQuality(partition, graph)}


if __name__ == "__main__":
    print(json.dumps(globals()[f"time_{sys.argv[1]}"](*sys.argv[2:])))
