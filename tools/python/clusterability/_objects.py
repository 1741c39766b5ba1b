"""Graphs that are in memory, as tables of edges and nodes. No other library is imported."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._export import BIPARTITE_ATTRIBUTE, KEYED_BY_SIDE_ATTRIBUTE
from ._keywords import Path
from ._node_order import find_node_order, format_name
from ._tables import Columns, Table, is_frame, is_instance, read_frame, to_primitive

ENDPOINT_COLUMNS = ("source", "target")


@dataclass
class _Source:
    """A graph's edges, and the nodes that it declares."""

    edges: Table
    nodes: Columns | None = None
    has_classes: bool = False
    # A graph object's nodes, in its own order.
    node_names: NDArray[Any] | None = None
    node_sides: NDArray[Any] | None = None


def _make_source(
    name: str,
    nodes: list[Any] | np.ndarray[Any, Any],
    endpoints: np.ndarray[Any, Any],
    *,
    directed: bool,
    sides: list[Any],
    classes: list[Any],
    read_options: dict[str, Any],
) -> _Source:
    """Return the source whose `endpoints` are indices into `nodes`, and update `read_options`.

    `sides` and `classes` are attributes of the nodes, with None for a node that has none.
    """
    is_second_side = None
    if read_options.get("bipartite"):
        is_second_side = _find_second_side(len(nodes), endpoints, directed, sides)
    if isinstance(nodes, list):
        nodes = _make_name_array(nodes, is_second_side)
    columns: dict[str, Any] = {"id": nodes}
    if is_second_side is not None:
        if np.any(is_second_side[endpoints[:, 0]] == is_second_side[endpoints[:, 1]]):
            raise ValueError(f"this {name} has an edge within one side")
        endpoints = np.where(is_second_side[endpoints[:, :1]], endpoints[:, ::-1], endpoints)
        columns["side"] = is_second_side + 1
    elif read_options.setdefault("directed", directed) and not directed:
        raise ValueError("this graph is undirected; make a directed copy of it first")
    has_classes = any(label is not None for label in classes)
    if has_classes:
        columns["class"] = classes
    edges = Columns(name, ENDPOINT_COLUMNS, [nodes[endpoints[:, 0]], nodes[endpoints[:, 1]]])
    node_table = Columns(name, list(columns), list(columns.values()))
    return _Source(edges, node_table, has_classes, nodes, columns.get("side"))


def _make_name_array(
    nodes: list[Any], is_second_side: np.ndarray[Any, Any] | None
) -> np.ndarray[Any, Any]:
    """Return `nodes` as an array of names, or raise ValueError if two on one side collide."""
    if set(map(type, nodes)) <= {int} and all(abs(node) < 2**63 for node in nodes):
        names = np.array(nodes, np.int64)
        keys = nodes
    else:
        names = np.fromiter(map(to_primitive, nodes), object, len(nodes))
        keys = list(map(format_name, names))
    distinct = set(
        keys if is_second_side is None else zip(is_second_side.tolist(), keys, strict=True)
    )
    if len(distinct) < len(nodes):
        raise ValueError('two nodes have the same name, or one name as text, as 1 and "1" do')
    return names


def _find_second_side(
    node_count: int, endpoints: np.ndarray[Any, Any], directed: bool, sides: list[Any]
) -> np.ndarray[Any, Any]:
    """Return whether each node is on the second side: by its attribute, or else as a target."""
    if sides and all(side in (0, 1) for side in sides):
        return np.array(sides, bool)
    if not directed:
        raise ValueError(
            "bipartite=True needs each node's side, as 0 or 1 in NetworkX's attribute"
            ' "bipartite" or igraph\'s "type"'
        )
    return np.bincount(endpoints[:, 1], minlength=node_count) > 0


def _apply_bipartite_flag(is_bipartite: bool, read_options: dict[str, Any]) -> None:
    """Read a graph that was exported as bipartite as such, unless `directed` is set."""
    if is_bipartite and "directed" not in read_options:
        read_options["bipartite"] = True


def _read_networkx(graph: Any, read_options: dict[str, Any]) -> _Source:
    def get_attribute(name: str | None) -> list[Any]:
        return [] if name is None else [value for _, value in graph.nodes(data=name)]

    _apply_bipartite_flag(graph.graph.get(BIPARTITE_ATTRIBUTE) is True, read_options)
    has_side_in_key = graph.graph.get(KEYED_BY_SIDE_ATTRIBUTE) is True and read_options.get(
        "bipartite"
    )
    # An edge may hold an object that is only equal to its node, and that prints differently.
    index_by_node = {node: index for index, node in enumerate(graph)}
    endpoints = np.fromiter(
        (index_by_node[endpoint] for edge in graph.edges() for endpoint in edge), np.int64
    )
    return _make_source(
        "NetworkX graph",
        [name for _, name in index_by_node] if has_side_in_key else list(index_by_node),
        endpoints.reshape(-1, 2),
        directed=graph.is_directed(),
        sides=get_attribute("bipartite" if read_options.get("bipartite") else None),
        classes=get_attribute(read_options.get("class_column")),
        read_options=read_options,
    )


def _read_igraph(graph: Any, read_options: dict[str, Any]) -> _Source:
    def get_attribute(name: str | None) -> list[Any]:
        return list(graph.vs[name]) if name in graph.vs.attributes() else []

    _apply_bipartite_flag(
        BIPARTITE_ATTRIBUTE in graph.attributes() and graph[BIPARTITE_ATTRIBUTE] is True,
        read_options,
    )
    return _make_source(
        "igraph graph",
        get_attribute("name") or np.arange(graph.vcount()),
        np.array(graph.get_edgelist(), np.int64).reshape(-1, 2),
        directed=graph.is_directed(),
        sides=get_attribute("type"),
        classes=get_attribute(read_options.get("class_column")),
        read_options=read_options,
    )


def _read_networkit(graph: Any, read_options: dict[str, Any]) -> _Source:
    # Removed nodes leave gaps among the ids.
    ids = np.fromiter(graph.iterNodes(), np.int64)

    def get_attribute(name: str | None, *value_types: type) -> list[Any]:
        for value_type in value_types if name else ():
            try:
                values = dict(graph.getNodeAttribute(name, value_type))
            except RuntimeError:
                # It has no such attribute of this type, and no method that tests for one.
                continue
            return list(map(values.get, ids.tolist()))
        return []

    names = get_attribute("name", str, int)
    sides = get_attribute("side", int)
    has_sides = bool(sides) and set(sides) <= {1, 2}
    _apply_bipartite_flag(has_sides, read_options)
    endpoints = np.fromiter(itertools.chain.from_iterable(graph.iterEdges()), np.int64)
    return _make_source(
        "NetworKit graph",
        names if names and None not in names else ids,
        np.searchsorted(ids, endpoints).reshape(-1, 2),
        directed=graph.isDirected(),
        sides=[side - 1 for side in sides] if has_sides else [],
        classes=get_attribute(read_options.get("class_column"), str, int, float),
        read_options=read_options,
    )


def _read_named_matrix(matrix: Any, endpoints: list[Any], read_options: dict[str, Any]) -> _Source:
    """Return a matrix that has the attributes that `to_scipy` sets."""
    sides = getattr(matrix, "node_sides", None)
    classes = getattr(matrix, "node_classes", None)
    _apply_bipartite_flag(sides is not None, read_options)
    # An entry may have been changed since, without its transposed entry.
    is_undirected = not getattr(matrix, "directed", True) and (matrix != matrix.T).nnz == 0
    return _make_source(
        "sparse matrix",
        np.asarray(matrix.node_names),
        np.column_stack(endpoints),
        directed=read_options.get("directed") or not is_undirected,
        sides=[] if sides is None else (sides - 1).tolist(),
        classes=[] if classes is None or "nodes" in read_options else list(classes),
        read_options=read_options,
    )


def _read_sparse_matrix(matrix: Any, read_options: dict[str, Any]) -> _Source:
    if matrix.ndim != 2:
        raise ValueError(f"an adjacency matrix has two dimensions, not the shape {matrix.shape}")
    rows, columns = matrix.shape
    if rows != columns:
        if "directed" in read_options:
            raise ValueError(
                f"a matrix of the shape {matrix.shape} is bipartite, so directed does not apply"
            )
        read_options["bipartite"] = True
    entries = matrix.tocoo(copy=False)
    endpoints = [entries.row, entries.col]
    if not entries.data.all():
        endpoints = [endpoint[entries.data != 0] for endpoint in endpoints]
    if matrix.shape == (len(getattr(matrix, "node_names", ())),) * 2 and rows > 0:
        return _read_named_matrix(matrix, endpoints, read_options)
    name = "sparse matrix"
    nodes = Columns(name, ["id"], [np.arange(rows)])
    if read_options.get("bipartite"):
        ids = np.concatenate([np.arange(rows), np.arange(columns)])
        nodes = Columns(name, ["id", "side"], [ids, np.repeat([1, 2], [rows, columns])])
    return _Source(Columns(name, ENDPOINT_COLUMNS, endpoints), nodes)


def _read_array(array: Any) -> _Source:
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(
            f"an array of edges has the shape (m, 2), not {array.shape};"
            " give an adjacency matrix as a sparse one"
        )
    # A column of np.matrix would keep two dimensions, and np.asarray would drop a mask.
    array = array if np.ma.isMaskedArray(array) else np.asarray(array)
    return _Source(Columns("array", ENDPOINT_COLUMNS, [array[:, 0], array[:, 1]]))


def _read_pairs(source: Iterable[Any]) -> _Source:
    pairs = source if isinstance(source, list | tuple) else list(source)
    if set(map(type, pairs)) & {str, bytes} or not all(
        hasattr(pair, "__len__") and len(pair) == 2 for pair in pairs
    ):
        raise ValueError("a list of edges must contain pairs")
    endpoints = [[source for source, _ in pairs], [target for _, target in pairs]]
    return _Source(Columns("list", ENDPOINT_COLUMNS, endpoints))


def _read_source(source: Any, read_options: dict[str, Any]) -> _Source:
    # What groupby(["a", "b"]).size() returns has the edges in its index.
    if is_instance(source, "pandas", "Series") and source.index.nlevels > 1:
        source = source.to_frame("value")
    if is_frame(source):
        return _Source(read_frame(source, "data frame"))
    if is_instance(source, "networkx", "Graph"):
        graph_source = _read_networkx(source, read_options)
    elif is_instance(source, "igraph", "Graph"):
        graph_source = _read_igraph(source, read_options)
    elif is_instance(source, "networkit", "Graph"):
        graph_source = _read_networkit(source, read_options)
    elif hasattr(source, "tocoo"):
        graph_source = _read_sparse_matrix(source, read_options)
    elif isinstance(source, np.ndarray):
        graph_source = _read_array(source)
    elif isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        graph_source = _read_pairs(source)
    else:
        raise TypeError(
            "expected a path, a Graph, a NetworkX, igraph or NetworKit graph, a sparse matrix,"
            f" an array or a data frame, not {type(source).__name__}"
        )
    if "columns" in read_options:
        raise ValueError(f"columns does not apply to a {graph_source.edges.name}")
    return graph_source


def _read_node_list(nodes: Any) -> Table:
    """Return the table for the `nodes` keyword."""
    name = "nodes"
    if is_frame(nodes):
        return read_frame(nodes, name)
    if isinstance(nodes, str | bytes) or not isinstance(nodes, Iterable):
        raise TypeError(
            "for a graph in memory, nodes is an iterable of nodes, a mapping to their classes"
            " or a data frame"
        )
    node_list: Any = nodes
    # A column of a frame maps row numbers to its values, which are then nodes unless they repeat.
    index = getattr(node_list, "index", None)
    is_column = is_instance(index, "pandas", "RangeIndex") and node_list.index.name is None
    if hasattr(node_list, "items") and not (is_column and node_list.is_unique):
        classes = dict(node_list.items())
        return Columns(name, ["id", "class"], [list(classes), list(classes.values())])
    if hasattr(node_list, "to_pylist"):
        node_list = node_list.to_pylist()
    return Columns(
        name, ["id"], [node_list if isinstance(node_list, np.ndarray) else list(node_list)]
    )


def build_graph(
    source: Any, read_options: dict[str, Any], limits: dict[str, Any], path: Path | None
) -> tuple[_native.Graph, NDArray[np.uint32] | None, list[str]]:
    """Convert a graph that is in memory, and return it with its node order and warnings."""
    read_options = dict(read_options)
    graph_source = _read_source(source, read_options)
    node_list = read_options.pop("nodes", None)
    class_column = read_options.pop("class_column", None)
    if graph_source.has_classes:
        class_column = None
    elif class_column is not None and not is_frame(node_list):
        raise ValueError(f"no node has the attribute {class_column!r}")
    node_tables: list[tuple[Table, str | None]] = []
    if graph_source.nodes is not None:
        node_tables.append((graph_source.nodes, None))
    if node_list is not None:
        node_tables.append((_read_node_list(node_list), class_column))
    graph, notes = _native.build(graph_source.edges, node_tables, read_options, path, limits)
    if graph_source.node_names is None:
        return graph, None, notes
    return graph, find_node_order(graph, graph_source.node_names, graph_source.node_sides), notes
