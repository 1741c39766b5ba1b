"""Labels that are in memory, as a node table for the native module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._graph import Graph
from ._node_order import format_name
from ._results import Communities
from ._tables import Columns, Table, is_frame, is_instance, read_frame

_TABLE_NAME = "labels"


def make_label_table(graph: Graph, labels: Any) -> tuple[Table, bool]:
    """Return `labels` as a node table, and whether it must have a `side` column."""
    if is_frame(labels):
        return read_frame(labels, _TABLE_NAME), graph.bipartite
    if isinstance(labels, Communities):
        columns: dict[str, Any] = labels.table()
    elif hasattr(labels, "items") and not _is_positional_series(graph, labels):
        columns = _read_mapping(graph, labels)
    else:
        columns = _read_sequence(graph, labels)
    return Columns(_TABLE_NAME, list(columns), list(columns.values())), "side" in columns


def _is_positional_series(graph: Graph, labels: Any) -> bool:
    """Whether `labels` is a pandas Series whose index numbers its rows and is not the node set."""
    if not is_instance(labels, "pandas", "Series") or len(labels) != graph.nodes:
        return False
    row_numbers = range(len(labels))
    return (
        labels.index.name is None
        and labels.index.tolist() == list(row_numbers)
        and set(map(format_name, graph.node_names.tolist())) != set(map(str, row_numbers))
    )


def _read_mapping(graph: Graph, labels: Any) -> dict[str, Any]:
    items = list(labels.items())
    keys = [key for key, _ in items]
    columns: dict[str, Any] = {"node": keys, "label": [label for _, label in items]}
    if graph.bipartite and all(map(_is_side_and_name, keys)):
        names = graph.node_names.tolist()
        # As in `to_networkx`, keys include the side only if a name occurs on both sides.
        if len(set(names)) < len(names):
            columns |= {"node": [name for _, name in keys], "side": [side for side, _ in keys]}
    return columns


def _is_side_and_name(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 2 and key[0] in (1, 2)


def _read_sequence(graph: Graph, labels: Any) -> dict[str, Any]:
    if isinstance(labels, bytes) or not (
        isinstance(labels, Sequence) or hasattr(labels, "__array__")
    ):
        raise TypeError(
            "labels must be a path, an array, a mapping, a Series, a data frame or a result of"
            f" cluster(), not {type(labels).__name__}"
        )
    values = list(labels) if isinstance(labels, Sequence) else np.asanyarray(labels)
    shape = values.shape if isinstance(values, np.ndarray) else (len(values),)
    if shape != (graph.nodes,):
        raise ValueError(
            f"labels has the shape {shape}, expected ({graph.nodes},):"
            " one label for each entry of node_names"
        )
    sides = graph.node_sides
    return {"node": graph.node_names, "label": values, **({} if sides is None else {"side": sides})}
