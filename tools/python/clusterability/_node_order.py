"""The mapping between a graph object's node order and the `.csr` file's, which is by name."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


def read_node_columns(graph: _native.Graph, node_ids: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Return the column `node` for `node_ids`, and `side` if the graph is bipartite."""
    id_bytes = node_ids.astype(np.uint32, copy=False).tobytes()
    names = graph.names(id_bytes)
    sides = graph.sides(id_bytes)
    return {
        "node": np.array(names, object) if isinstance(names, list) else np.frombuffer(names, "i8"),
        **({} if sides is None else {"side": np.frombuffer(sides, "u1")}),
    }


def format_name(name: Any) -> str:
    """Return the text under which the native module stores `name`."""
    if isinstance(name, bytes):
        return name.decode("utf-8", "surrogateescape")
    # The base classes' methods, since an enum overrides `__str__`.
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, int) or (isinstance(name, float) and name.is_integer()):
        return str(int(name))
    return str(name)


def find_node_order(
    graph: _native.Graph, names: NDArray[Any], sides: NDArray[Any] | None
) -> NDArray[np.uint32] | None:
    """Return the ids of all nodes: first those in `names` in that order, then any others.

    Names that are not in `graph` are skipped. Returns None if the order is that of the file.
    """
    file_order = np.arange(graph.node_count(), dtype=np.uint32)
    stored = read_node_columns(graph, file_order)
    if sides is None and names.dtype == stored["node"].dtype == np.int64:
        sorter = np.argsort(stored["node"], kind="stable")
        nearest_ids = sorter.take(np.searchsorted(stored["node"][sorter], names), mode="clip")
        listed_ids = nearest_ids[stored["node"][nearest_ids] == names]
    else:
        id_by_key = {
            key: id for id, key in enumerate(_get_keys(stored["node"], stored.get("side")))
        }
        keys = _get_keys(names, sides)
        listed_ids = np.array([id_by_key[key] for key in keys if key in id_by_key], np.int64)
    order = np.concatenate([listed_ids, np.delete(file_order, listed_ids)]).astype(np.uint32)
    return None if np.array_equal(order, file_order) else order


def _get_keys(names: NDArray[Any], sides: NDArray[Any] | None) -> list[Any]:
    texts = list(map(format_name, names.tolist()))
    return texts if sides is None else list(zip(sides.tolist(), texts, strict=True))


def invert_order(node_order: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Return each node id's index in `node_order`."""
    indices = np.empty_like(node_order)
    indices[node_order] = np.arange(len(node_order), dtype=np.uint32)
    return indices
