"""Writes the benchmarks' edge lists: `inputs.py KIND OUT [FROM.csv]`."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

MILLION = 1_000_000


def make_edge_frame(sources: object, targets: object) -> pl.DataFrame:
    return pl.DataFrame({"source": np.ravel(sources), "target": np.ravel(targets)})  # type: ignore[call-overload]


def make_road() -> pl.DataFrame:
    """A grid of two million crossings, with some streets missing and a few diagonal ones."""
    random, side = np.random.default_rng(1), 1414
    node_ids = np.arange(side * side - side - 1)
    sources = [node_ids[random.random(len(node_ids)) < fraction] for fraction in (0.75, 0.6, 0.05)]
    targets = [source + step for source, step in zip(sources, (1, side, side + 1), strict=True)]
    return make_edge_frame(np.concatenate(sources + targets), np.concatenate(targets + sources))


def make_hubs() -> pl.DataFrame:
    """A million sparse nodes, of which half link to each of three hubs and half from each."""
    random, n = np.random.default_rng(1), MILLION
    halves = [np.flatnonzero(random.random(n) < 0.5) for _ in range(6)]
    centres = [np.full(len(half), index % 3) for index, half in enumerate(halves)]
    sources = [np.repeat(np.arange(n), 4), *halves[:3], *centres[3:]]
    return make_edge_frame(
        np.concatenate(sources),
        np.concatenate([random.integers(0, n, 4 * n), *centres[:3], *halves[3:]]),
    )


def make_star() -> pl.DataFrame:
    """One hub with an arc to and from each of a million nodes."""
    leaves = np.arange(1, MILLION)
    return make_edge_frame([leaves, 0 * leaves], [0 * leaves, leaves])


def make_tree() -> pl.DataFrame:
    """A million nodes, each with an arc to a uniform earlier one."""
    nodes = np.arange(1, MILLION)
    return make_edge_frame(nodes, np.random.default_rng(1).integers(0, nodes))


def make_lattice() -> pl.DataFrame:
    """A million nodes on a plane, all in triangles."""
    grid = np.arange(MILLION).reshape(1000, 1000)
    return make_edge_frame([grid[:-1, :-1]] * 3, [grid[1:, :-1], grid[:-1, 1:], grid[1:, 1:]])


def make_lollipop() -> pl.DataFrame:
    """A clique of 3,000 nodes at the end of a path of a million."""
    clique, path = np.triu_indices(3000, 1), np.arange(3000, MILLION)
    return make_edge_frame(np.concatenate([clique[0], path]), np.concatenate([clique[1], path - 1]))


def make_rmat() -> pl.DataFrame:
    """Graph500's Kronecker model at scale 19, whose hubs all link to each other."""
    random, endpoints = np.random.default_rng(1), np.zeros((2, 16 << 19), np.int64)
    for _ in range(19):
        endpoints = 2 * endpoints + np.divmod(
            random.choice(4, endpoints.shape[1], p=[0.57, 0.19, 0.19, 0.05]), 2
        )
    return make_edge_frame(*endpoints).filter(pl.col("source") != pl.col("target")).unique()


def make_linked_hubs(count: int) -> pl.DataFrame:
    """Hubs that each link both ways with 1,000 leaves, and to 100 other hubs."""
    random = np.random.default_rng(1)
    spokes = np.repeat(np.arange(count), 1000)
    leaves = count + random.integers(0, 100 * count, len(spokes))
    others = random.integers(0, count, 100 * count)
    sources = np.concatenate([spokes, leaves, spokes[::10]])
    return make_edge_frame(sources, np.concatenate([leaves, spokes, others]))


SHAPES: dict[str, Callable[[], pl.DataFrame]] = {
    shape.__name__.removeprefix("make_"): shape
    for shape in (
        make_road,
        make_hubs,
        make_star,
        make_tree,
        make_lattice,
        make_lollipop,
        make_rmat,
    )
}
SHAPES |= {f"{count}-hubs": partial(make_linked_hubs, count) for count in (1000, 8000)}


def compact_ids(edges: pl.DataFrame) -> pl.DataFrame:
    """Renumbered so that every id from 0 is in use, as the peer needs."""
    _, ranks = np.unique(edges.to_numpy(), return_inverse=True)
    return make_edge_frame(*ranks.reshape(-1, 2).T).sort("source", "target")


def main(kind: str, out: str, source: str = "") -> None:
    # Lazy, since the largest inputs do not fit in memory as text.
    edges = pl.scan_csv(source) if source else SHAPES[kind]().lazy()
    endpoints = pl.all()
    match kind:
        case "parquet":
            return edges.sink_parquet(out)
        case "array":
            return np.save(out, edges.collect().to_numpy(order="c"))
        case "shuffled":
            edges = compact_ids(edges.collect()).sample(fraction=1, shuffle=True, seed=1).lazy()
        case "columns":
            weight, time = pl.col("source") % 97 / 8, pl.col("target") + 1_700_000_000
            edges = edges.with_columns(weight=weight, time=time)
        case "sparse":
            edges = edges.select(endpoints.hash() // 2**24)
        case "hashes":
            edges = edges.select(endpoints.hash())
        case "names":
            edges = edges.select(
                endpoints.hash().mod(10**12).cast(pl.String).str.pad_start(14, "_")
            )
        case _:
            edges = compact_ids(edges.collect()).lazy()
    edges.sink_csv(
        out,
        separator={"csv": ",", "quoted": ",", "names": "\t"}.get(kind, " "),
        include_header=kind in ("csv", "quoted"),
        line_terminator="\r\n" if kind == "crlf" else "\n",
        quote_style="always" if kind == "quoted" else "never",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
