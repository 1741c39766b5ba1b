"""Export of a graph to the arrays and objects of other libraries, which are imported lazily.

`_objects.py` reads them back, by the attributes that are set here.
"""

from __future__ import annotations

import importlib
import json
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._forking import LAZY_IMPORT_LOCK
from ._node_order import invert_order, read_node_columns

# Marks a NetworkX or igraph graph as bipartite. Without it, a node's side is only an attribute.
BIPARTITE_ATTRIBUTE = "two_sided"
# Marks a NetworkX graph whose nodes are (side, name), since a name occurs on both sides.
KEYED_BY_SIDE_ATTRIBUTE = "keyed_by_side"


def _import_library(name: str) -> Any:
    with LAZY_IMPORT_LOCK:
        return importlib.import_module(name)


class GraphArrays:
    """A graph's nodes and arcs. A node's index is the same in every array."""

    def __init__(
        self, graph: _native.Graph, node_order: NDArray[np.uint32] | None, limits: dict[str, Any]
    ) -> None:
        info = json.loads(graph.info()[0])
        self._graph = graph
        self.node_order = node_order
        self._limits = limits
        self._side_sizes = info["sides"]
        self.node_count: int = info["nodes"]
        self.directed: bool = info["directed"]

    def _apply_order(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.node_order is None else values[self.node_order]

    def get_names(self) -> NDArray[Any]:
        node_ids = self._apply_order(np.arange(self.node_count, dtype=np.uint32))
        return read_node_columns(self._graph, node_ids)["node"]

    def get_classes(self) -> NDArray[Any] | None:
        native_classes = self._graph.classes()
        if native_classes is None:
            return None
        names = [
            name.decode("utf-8", "surrogateescape") or None for name in native_classes["names"]
        ]
        classes: NDArray[Any] = np.array(names, object)[
            np.frombuffer(native_classes["places"], "u4")
        ]
        return self._apply_order(classes)

    def get_sides(self) -> NDArray[np.uint8] | None:
        if self._side_sizes is None:
            return None
        return self._apply_order(np.repeat(np.array([1, 2], np.uint8), self._side_sizes))

    def get_out_lists(self) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        """Return the CSR offsets and targets of the out-lists, in the file's node order."""
        lists = self._graph.out_lists(self._limits)
        return np.frombuffer(lists["starts"], np.int64), np.frombuffer(lists["targets"], np.uint32)

    def get_endpoints(self) -> NDArray[np.int64]:
        """Return the node indices of the endpoints of each arc, or of each undirected edge."""
        offsets, targets = self.get_out_lists()
        sources = np.repeat(np.arange(self.node_count, dtype=np.uint32), np.diff(offsets))
        if self.node_order is not None:
            indices = invert_order(self.node_order)
            sources = indices[sources]
            targets = indices[targets]
        if not self.directed:
            is_canonical = sources < targets
            sources = sources[is_canonical]
            targets = targets[is_canonical]
        endpoints = np.empty((len(sources), 2), np.int64)
        endpoints[:, 0] = sources
        endpoints[:, 1] = targets
        return endpoints


def to_scipy(graph: GraphArrays, dtype: DTypeLike) -> Any:
    sparse = _import_library("scipy.sparse")
    offsets, targets = graph.get_out_lists()
    # scipy requires signed indices of one width, and copies any others.
    if max(graph.node_count, len(targets)) < 2**31:
        index_arrays: tuple[Any, Any] = (targets.view(np.int32), offsets.astype(np.int32))
    else:
        index_arrays = (targets.astype(np.int64), offsets)
    matrix = sparse.csr_array(
        (np.ones(len(targets), dtype), *index_arrays), (graph.node_count, graph.node_count)
    )
    if graph.node_order is not None:
        matrix = matrix[graph.node_order][:, graph.node_order]
        matrix.sort_indices()
    matrix.has_canonical_format = True
    matrix.node_names = graph.get_names()
    matrix.node_classes = graph.get_classes()
    matrix.node_sides = graph.get_sides()
    matrix.directed = graph.directed
    return matrix


def to_igraph(graph: GraphArrays) -> Any:
    result = _import_library("igraph").Graph(
        graph.node_count, graph.get_endpoints(), directed=graph.directed
    )
    result.vs["name"] = graph.get_names().tolist()
    if (classes := graph.get_classes()) is not None:
        result.vs["class"] = classes.tolist()
    if (sides := graph.get_sides()) is not None:
        result.vs["type"] = (sides == 2).tolist()
        result[BIPARTITE_ATTRIBUTE] = True
    return result


def to_networkx(graph: GraphArrays) -> Any:
    networkx = _import_library("networkx")
    result = networkx.DiGraph() if graph.directed else networkx.Graph()
    keys = graph.get_names().tolist()
    attributes = {}
    if (sides := graph.get_sides()) is not None:
        result.graph[BIPARTITE_ATTRIBUTE] = True
        attributes["bipartite"] = (sides - 1).tolist()
        if len(set(keys)) < len(keys):
            result.graph[KEYED_BY_SIDE_ATTRIBUTE] = True
            keys = list(zip(sides.tolist(), keys, strict=True))
    if (classes := graph.get_classes()) is not None:
        attributes["class"] = classes.tolist()
    result.add_nodes_from(keys)
    for name, values in attributes.items():
        networkx.set_node_attributes(result, dict(zip(keys, values, strict=True)), name)
    # Indexing one array makes all edges of a node reference the same key object.
    sources, targets = np.fromiter(keys, object, len(keys))[graph.get_endpoints().T]
    result.add_edges_from(zip(sources, targets, strict=True))
    return result


def to_networkit(graph: GraphArrays) -> Any:
    result = _import_library("networkit").Graph(graph.node_count, directed=graph.directed)
    sources, targets = np.ascontiguousarray(graph.get_endpoints().T).view(np.uint64)
    if len(sources):
        result.addEdges((sources, targets))

    def attach_attribute(name: str, value_type: type, values: NDArray[Any] | None) -> None:
        # NetworKit sets an attribute only a node at a time.
        if values is not None:
            attribute = result.attachNodeAttribute(name, value_type)
            for node, value in enumerate(values.tolist()):
                if value is not None:
                    attribute[node] = value_type(value)

    # Its integers have 32 bits, so names are text.
    attach_attribute("name", str, graph.get_names())
    attach_attribute("class", str, graph.get_classes())
    attach_attribute("side", int, graph.get_sides())
    return result
