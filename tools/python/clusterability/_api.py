"""The programs as functions. An option left at None has the command line's default."""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._fields import Fields, Result
from ._forking import LAZY_IMPORT_LOCK
from ._graph import Graph, emit_warnings, is_path, open_graph
from ._keywords import (
    Limits,
    Options,
    Path,
    add_output_options,
    check_integer_ranges,
    split_options,
)
from ._results import ClassModel, Communities, Comparison, Conversion, Outcome, Sample, Scores

if TYPE_CHECKING:
    from typing_extensions import Unpack

Neighbors = Literal["all", "out", "in"]
Method = Literal["rns", "rnd", "rls", "rli", "rws", "rwi", "ffs", "ffi", "all"]


def _open_input(graph: Any, options: Options) -> tuple[Graph, dict[str, Any]]:
    read_options, limits = split_options(options)
    return open_graph(graph, read_options, limits), limits


def _open_for_output(
    graph: Any,
    options: Options,
    kind: Literal["communities", "graph"],
    out: Path | None,
    force: bool,
    exact_csv: bool,
) -> tuple[Graph, dict[str, Any]]:
    """Open `graph` as `_open_input` does, after checking that `out` accepts this `kind`."""
    read_options, limits = split_options(options)
    limits = add_output_options(limits, force, exact_csv)
    if out is not None:
        source = graph._native.path() if isinstance(graph, Graph) else graph
        _native.check_output(kind, out, source if is_path(source) else None, limits)
    return open_graph(graph, read_options, limits), limits


def _serialize_result(result: Mapping[str, Any]) -> str:
    if isinstance(result, Result):
        return result.to_json()
    return json.dumps(result.to_dict() if isinstance(result, Fields) else result)


def test(
    graph: Any,
    reps: int | None = None,
    *,
    fraction: float | None = None,
    sample_size: int | None = None,
    neighbors: Neighbors | None = None,
    alpha: float | None = None,
    pairs: int | None = None,
    seed: int | None = None,
    history: Path | None = None,
    date: datetime.date | str | None = None,
    source: str | None = None,
    accept: bool = False,
    size_tolerance: float | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """Test whether a graph is worth clustering, as `delta-run` does.

    `graph` is a Graph or any source that Graph accepts. By default there is one rep of 1% of the
    nodes (at least 1,000), on all neighbours, at level 0.05, and the strength comes from 512 pairs
    of hidden links.

    With `history`, the result is appended to that file and has `alerts`, as with `--history`. The
    defaults are then 20 reps and 4,096 pairs. `size_tolerance` replaces the tolerance that is
    learned from the history: 0.5 lets the node and arc counts lie 50% outside their recent range.
    """
    test_options = check_integer_ranges(
        reps=reps,
        fraction=fraction,
        sample_size=sample_size,
        neighbors=neighbors,
        alpha=alpha,
        pairs=pairs,
        seed=seed,
    )
    date_text = date.strftime("%Y-%m-%d") if isinstance(date, datetime.date) else date
    history_options = {
        "history": history,
        "date": date_text,
        "source": source,
        "accept": accept,
        "size_tolerance": size_tolerance,
    }
    graph, limits = _open_input(graph, options)
    return Outcome(*_native.test(graph._native, test_options, history_options, limits), graph)


# pytest would collect it from any test module that imports it by name.
test.__test__ = False  # type: ignore[attr-defined]


def compare(
    graph: Any,
    other: Any,
    reps: int | None = None,
    *,
    fraction: float | None = None,
    sample_size: int | None = None,
    neighbors: Neighbors | None = None,
    alpha: float | None = None,
    pairs: int | None = None,
    min_change: float | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Test whether a graph is more or less clustered than another, as `delta-run --against` does.

    `other` may also be an earlier result of `test`, its dict, or the path of its JSON.
    """
    test_options = check_integer_ranges(
        reps=reps,
        fraction=fraction,
        sample_size=sample_size,
        neighbors=neighbors,
        alpha=alpha,
        pairs=pairs,
        min_change=min_change,
        seed=seed,
    )
    first, limits = _open_input(graph, options)
    previous_json = _native.earlier_result(other) if is_path(other) else None
    if isinstance(other, Outcome | Comparison | dict):
        previous_json = _serialize_result(other)
    second = previous_json or _open_input(other, options)[0]._native
    return Comparison(*_native.compare(first._native, second, test_options, limits))


def cluster(
    graph: Any,
    out: Path | None = None,
    *,
    resolution: float | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    force: bool = False,
    exact_csv: bool = False,
    **options: Unpack[Options],
) -> Communities:
    """Find a graph's communities and check them on hidden links, as `delta-cluster` does.

    The result's `labels` has each node's community, in the input's node order if `graph` is a
    NetworkX, igraph or NetworKit graph. `out` is a CSV or Parquet file to write.

    By default communities have their own scale, and `parent_labels` groups them by modularity.
    A `resolution` gives one level of plain modularity instead.
    """
    cluster_options = check_integer_ranges(resolution=resolution, rounds=rounds, seed=seed)
    graph, limits = _open_for_output(graph, options, "communities", out, force, exact_csv)
    return Communities(*_native.cluster(graph._native, out, cluster_options, limits), graph)


def score_labels(
    graph: Any,
    labels: Any = None,
    *,
    resolution: float | None = None,
    **options: Unpack[Options],
) -> Scores:
    """Score a partition, by default the graph's classes, as `delta-cluster --labels` does.

    `labels` is an array or list in the order of `node_names`, a mapping or pandas Series from
    nodes to labels, a result of `cluster`, or a node list as a data frame or a path.
    """
    column = None if labels is None else options.pop("class_column", None)
    graph, limits = _open_input(graph, options)
    if labels is not None and not is_path(labels):
        # Imported lazily, so that the programs start without numpy.
        with LAZY_IMPORT_LOCK:
            from ._labels import make_label_table

        labels = make_label_table(graph, labels)
    cluster_options = {"resolution": resolution}
    return Scores(_native.score_labels(graph._native, labels, column, cluster_options, limits))


def convert(
    source: Any, out: Path, *, force: bool = False, **options: Unpack[Options]
) -> Conversion:
    """Write a `.csr` file, as `delta-convert` does, from paths or from a graph in memory."""
    read_options, limits = split_options(options)
    limits = add_output_options(limits, force, exact_csv=False)
    paths = source if isinstance(source, list | tuple) else [source]
    if paths and all(map(is_path, paths)):
        native, rendered, notes = _native.convert(paths, out, read_options, limits)
        emit_warnings(notes)
        return Conversion(rendered, Graph(native))
    graph = open_graph(source, read_options, limits, out)
    return Conversion(graph._native.info(), graph)


def sample(
    graph: Any,
    out: Path | None = None,
    *,
    method: Method | None = None,
    fraction: float | None = None,
    sample_size: int | None = None,
    seed: int | None = None,
    force: bool = False,
    exact_csv: bool = False,
    **options: Unpack[Options],
) -> Sample:
    """Sample a graph and score the sample, as `delta-sample` does. The default is 15% by rli."""
    sample_options = check_integer_ranges(
        method=method, fraction=fraction, sample_size=sample_size, seed=seed
    )
    graph, limits = _open_for_output(graph, options, "graph", out, force, exact_csv)
    sampled, rendered = _native.sample(graph._native, out, sample_options, limits)
    return Sample(rendered, graph._wrap_derived(sampled))


def generate(
    model: Literal["er", "cm", "caveman", "sbm", "web"],
    out: Path | None = None,
    *,
    seed: int | None = None,
    force: bool = False,
    exact_csv: bool = False,
    **parameters: Any,
) -> Graph:
    """Generate a random graph, as `delta-gen` does. Its flags are keywords, such as `p_in=0.5`."""
    _, limits = split_options({name: parameters.pop(name, None) for name in Limits.__annotations__})
    limits = add_output_options(limits, force, exact_csv)
    if not parameters.pop("directed", True):
        parameters["undirected"] = True
    # numpy's numbers have `item`.
    text = json.dumps(parameters, default=lambda number: number.item())
    return Graph(
        _native.generate(model, text, out, check_integer_ranges(seed=seed)["seed"], limits)
    )


def from_model(
    model: Mapping[str, Any] | Path,
    out: Path | None = None,
    *,
    nodes: int | None = None,
    plain: bool = False,
    seed: int | None = None,
    force: bool = False,
    exact_csv: bool = False,
    **limits: Unpack[Limits],
) -> Graph:
    """Generate a graph from the result of `estimate_classes`, or from the path of its JSON."""
    check_integer_ranges(nodes=nodes, seed=seed)
    source = (_serialize_result(model),) if isinstance(model, Mapping) else model
    job_options = add_output_options(split_options(limits)[1], force, exact_csv)
    return Graph(_native.from_model(source, nodes, plain, out, seed, job_options))


def rewire(
    graph: Any,
    out: Path | None = None,
    *,
    swaps: int | None = None,
    seed: int | None = None,
    force: bool = False,
    exact_csv: bool = False,
    **options: Unpack[Options],
) -> Graph:
    """Shuffle a graph's arcs, keeping every node's in- and out-degree."""
    check_integer_ranges(swaps=swaps, seed=seed)
    original, limits = _open_for_output(graph, options, "graph", out, force, exact_csv)
    return original._wrap_derived(_native.rewire(original._native, out, swaps, seed, limits))


def _run_estimator(
    estimator: str, graph: Any, options: Options, **keywords: Any
) -> tuple[str, str, str | None]:
    estimate_options = check_integer_ranges(**keywords)
    graph, limits = _open_input(graph, options)
    return _native.estimate(estimator, graph._native, estimate_options, limits)


def estimate_classes(
    graph: Any,
    *,
    fraction: float | None = None,
    sample_size: int | None = None,
    exact: bool = False,
    beta: float | None = None,
    impute: bool = False,
    katz_alpha: float | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> ClassModel:
    """Estimate the arc probability for each pair of classes, as `delta-estimate classes` does."""
    class_options = {"beta": beta, "impute": impute, "katz_alpha": katz_alpha}
    return ClassModel(
        _run_estimator(
            "classes",
            graph,
            options,
            fraction=fraction,
            sample_size=sample_size,
            exact=exact,
            seed=seed,
            **class_options,
        )
    )


def estimate_size(
    graph: Any,
    *,
    fraction: float | None = None,
    sample_size: int | None = None,
    exact: bool = False,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Estimate nodes, edges and triangles from uniform seeds."""
    return Result(
        _run_estimator(
            "size",
            graph,
            options,
            fraction=fraction,
            sample_size=sample_size,
            exact=exact,
            seed=seed,
        )
    )


def estimate_returns(
    graph: Any,
    *,
    fraction: float | None = None,
    sample_size: int | None = None,
    steps: int | None = None,
    exact: bool = False,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Estimate nodes, edges and triangles from random walks, and test for short cycles."""
    return Result(
        _run_estimator(
            "returns",
            graph,
            options,
            fraction=fraction,
            sample_size=sample_size,
            steps=steps,
            exact=exact,
            seed=seed,
        )
    )


def estimate_planarity(
    graph: Any, *, seed: int | None = None, **options: Unpack[Options]
) -> Result:
    """Test whether a graph can be drawn without crossings."""
    return Result(_run_estimator("planarity", graph, options, seed=seed))
