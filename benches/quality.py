"""How well delta-cluster and its peers recover planted communities: quality.py [SEED]

It prints the normalised mutual information of each method's labels with the planted ones.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import igraph
import infomap
import networkit as nk
import numpy as np
import polars as pl
from measure import measure_command, print_header, print_row
from numpy.typing import NDArray

# A name, an (m, 2) array of undirected edges, and each node's planted label.
PlantedGraph = tuple[str, NDArray[Any], NDArray[Any]]
NODE_COUNT = 20_000


def generate_lfr(mean_degree: int, sizes: tuple[int, int], mixing: float) -> PlantedGraph:
    generator = nk.generators.LFRGenerator(NODE_COUNT)
    generator.generatePowerlawDegreeSequence(mean_degree, 50, -2)
    generator.generatePowerlawCommunitySizeSequence(*sizes, -1.5)
    generator.setMu(mixing)
    generator.run()
    name = f"LFR, degree {mean_degree}, sizes {sizes[0]} to {sizes[1]}, mixing {mixing}"
    edges = np.array(list(generator.getGraph().iterEdges()))
    return name, edges, np.array(generator.getPartition().getVector())


def generate_nested_blocks(
    rng: np.random.Generator, mean_degree: int, fraction_by_size: dict[int, float]
) -> NDArray[Any]:
    """Return edges that each stay within a block of consecutive nodes, of a random size."""
    sources = rng.integers(NODE_COUNT, size=NODE_COUNT * mean_degree // 2)
    sizes = rng.choice(list(fraction_by_size), len(sources), p=list(fraction_by_size.values()))
    return np.column_stack([sources, sources - sources % sizes + rng.integers(sizes)])


def generate_graphs(seed: int) -> Iterator[PlantedGraph]:
    nk.setNumberOfThreads(1)
    nk.setSeed(seed, False)
    rng = np.random.default_rng(seed)
    nodes = np.arange(NODE_COUNT)
    yield generate_lfr(20, (20, 100), 0.5)
    yield generate_lfr(20, (10, 1000), 0.4)
    yield generate_lfr(8, (20, 200), 0.4)
    cliques = [
        (node, other) for node in range(NODE_COUNT) for other in range(node - node % 5, node)
    ]
    ring = [(node, (node + 6) % NODE_COUNT) for node in range(0, NODE_COUNT, 5)]
    yield "Ring of cliques of 5", np.array(cliques + ring), nodes // 5
    nested = generate_nested_blocks(rng, 20, {50: 0.6, 1000: 0.3, NODE_COUNT: 0.1})
    yield "Nested blocks: those of 50", nested, nodes // 50
    yield "Nested blocks: those of 1,000", nested, nodes // 1000
    halves = generate_nested_blocks(rng, 6, {NODE_COUNT // 2: 0.85, NODE_COUNT: 0.15})
    yield "Two blocks, degree 6", halves, nodes // (NODE_COUNT // 2)


def run_delta_cluster(edges: NDArray[Any], *flags: str) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as directory:
        edge_path, table_path = Path(directory, "edges.csv"), Path(directory, "communities.csv")
        pl.DataFrame(edges, schema=["source", "target"]).write_csv(edge_path)
        measure_command(
            ["delta-cluster", edge_path, table_path, "--undirected", "--json", "--quiet", *flags]
        )
        return pl.read_csv(table_path).sort("node")


def run_infomap(edges: NDArray[Any]) -> list[int]:
    optimizer = infomap.Infomap(two_level=True, silent=True)
    optimizer.add_links(map(tuple, edges.tolist()))
    return [module for _, module in sorted(optimizer.run().modules().items())]


def main(seed: int) -> None:
    random.seed(seed)
    print_header("Graph", "`community`", "`parent`", "`--resolution 1`", "Leiden", "Infomap")
    for name, edges, planted in generate_graphs(seed):
        edges = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0)
        # Nodes without an edge are left out, since the peers number only the others.
        linked_nodes, indices = np.unique(edges, return_inverse=True)
        edges = indices.reshape(-1, 2)
        levels = run_delta_cluster(edges)
        partitions = [
            levels["community"].to_list(),
            levels["parent"].to_list(),
            run_delta_cluster(edges, "--resolution=1")["community"].to_list(),
            igraph.Graph(edges=edges).community_leiden("modularity").membership,
            run_infomap(edges),
        ]
        expected = planted[linked_nodes].tolist()
        scores = (igraph.compare_communities(expected, labels, "nmi") for labels in partitions)
        print_row(name, *(f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
