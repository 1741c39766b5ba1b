"""An open graph, and the function that opens any supported source."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING, Any

from . import _native
from ._fields import Result
from ._forking import LAZY_IMPORT_LOCK
from ._keywords import Limits, Options, Path, add_output_options, split_options

if TYPE_CHECKING:
    from types import ModuleType

    import numpy as np
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Unpack

    from ._export import GraphArrays


class Graph:
    """An open `.csr` file. Anything else is converted first, into the temporary directory.

    `source` is a path, a NetworkX, igraph or NetworKit graph, a scipy sparse matrix, an (m, 2)
    array or a data frame. Convert once this way to use the same graph many times.
    """

    def __init__(self, source: Any, **options: Unpack[Options]) -> None:
        self._native: _native.Graph
        # The file's node ids in the order of `node_names`; None if that is the file's order.
        self._node_order: NDArray[np.uint32] | None = None
        if isinstance(source, _native.Graph):
            self._native = source
        else:
            graph = open_graph(source, *split_options(options))
            self._native = graph._native
            self._node_order = graph._node_order

    @property
    def info(self) -> Result:
        """What `delta-info` prints."""
        return Result(self._native.info())

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return int(self.info.nodes)

    @property
    def arcs(self) -> int:
        """The number of arcs. An undirected edge is two."""
        return int(self.info.arcs)

    @property
    def directed(self) -> bool:
        """False if every arc came from an undirected edge."""
        return bool(self.info.directed)

    @property
    def bipartite(self) -> bool:
        """Whether it was declared bipartite, so that a name may identify a node on each side."""
        return self.info.sides is not None

    @property
    def node_names(self) -> NDArray[Any]:
        """Every node's name: integers if all names are integers and none was passed as a string.

        The order is that of the input if it was a graph object, and otherwise by name.
        """
        return self._get_arrays({}).get_names()

    @property
    def node_classes(self) -> NDArray[Any] | None:
        """Every node's class as a string, or None for a node without; None if there are none."""
        return self._get_arrays({}).get_classes()

    @property
    def node_sides(self) -> NDArray[np.uint8] | None:
        """Every node's side, 1 or 2, if the graph was declared bipartite."""
        return self._get_arrays({}).get_sides()

    def edges(self, *, names: bool = True, **limits: Unpack[Limits]) -> NDArray[Any]:
        """Return an (m, 2) array with a row for each arc, or for each undirected edge.

        It contains the nodes' names or, with `names=False`, their indices in `node_names`.
        """
        arrays = self._get_arrays(limits)
        return arrays.get_names()[arrays.get_endpoints()] if names else arrays.get_endpoints()

    def to_scipy(self, dtype: DTypeLike = "float64", **limits: Unpack[Limits]) -> Any:
        """Return the adjacency matrix as a `csr_array`, with a 1 at [source, target] of each arc.

        It has the attributes `node_names`, `node_classes`, `node_sides` and `directed`.
        """
        return _import_export_module().to_scipy(self._get_arrays(limits), dtype)

    def to_igraph(self, **limits: Unpack[Limits]) -> Any:
        """Return an igraph graph, whose vertices have `name`, and perhaps `class` and `type`."""
        return _import_export_module().to_igraph(self._get_arrays(limits))

    def to_networkx(self, **limits: Unpack[Limits]) -> Any:
        """Return a NetworkX graph of the names, whose nodes may have `class` and `bipartite`.

        If a name occurs on both sides of a bipartite graph, every node is `(side, name)`.
        """
        return _import_export_module().to_networkx(self._get_arrays(limits))

    def to_networkit(self, **limits: Unpack[Limits]) -> Any:
        """Return a NetworKit graph, whose nodes have `name`, and perhaps `class` and `side`."""
        return _import_export_module().to_networkit(self._get_arrays(limits))

    def _get_arrays(self, limits: Limits) -> GraphArrays:
        arrays: GraphArrays = _import_export_module().GraphArrays(
            self._native, self._node_order, split_options(limits)[1]
        )
        return arrays

    def _wrap_derived(self, native: _native.Graph) -> Graph:
        """Return a sample or a rewiring of this graph, with its nodes in this graph's order."""
        if self._node_order is None:
            return Graph(native)
        with LAZY_IMPORT_LOCK:
            from ._node_order import find_node_order

        return _make_graph(native, find_node_order(native, self.node_names, self.node_sides))

    def verify(self, **limits: Unpack[Limits]) -> None:
        """Read the entire file, and raise ValueError if it is corrupt."""
        self._native.verify(split_options(limits)[1])

    def write_edges(
        self, path: Path, *, force: bool = False, exact_csv: bool = False, **limits: Unpack[Limits]
    ) -> None:
        """Write the arcs with their original names, as `delta-info --edges` does."""
        self._native.write_edges(
            path, add_output_options(split_options(limits)[1], force, exact_csv)
        )

    def write_nodes(
        self, path: Path, *, force: bool = False, exact_csv: bool = False, **limits: Unpack[Limits]
    ) -> None:
        """Write every node with its class, as `delta-info --node-list` does."""
        self._native.write_nodes(
            path, add_output_options(split_options(limits)[1], force, exact_csv)
        )

    def __repr__(self) -> str:
        return repr(self.info)

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the path is pickled. The other process maps the file's pages.
        path = self._native.path()
        if path is None:
            raise TypeError(
                "only a graph in a .csr file can be pickled, and this one's is temporary or has"
                " been replaced; save it with convert() or out="
            )
        return _reopened, (os.path.abspath(path), _get_file_version(self, path), self._node_order)


class ResultWithGraph(Result):
    """A result that is also accepted in place of the graph that it describes."""

    def __init__(self, rendered: tuple[str, str, str | None], graph: Graph) -> None:
        super().__init__(rendered)
        self._graph = graph


def _import_export_module() -> ModuleType:
    # Imported lazily, so that the programs start without numpy.
    with LAZY_IMPORT_LOCK:
        from . import _export as module

    return module


def _get_file_version(graph: Graph, path: Path) -> tuple[str, int]:
    # The fingerprint excludes the classes.
    return graph.info.fingerprint, os.stat(path).st_mtime_ns


def _make_graph(native: _native.Graph, node_order: NDArray[np.uint32] | None) -> Graph:
    graph = Graph(native)
    graph._node_order = node_order
    return graph


# Existing pickles refer to this function by name.
def _reopened(
    path: str, version: tuple[str, int], node_order: NDArray[np.uint32] | None = None
) -> Graph:
    graph = Graph(path)
    if _get_file_version(graph, path) != version:
        raise ValueError(f"{path} has changed since the graph was pickled")
    return _make_graph(graph._native, node_order)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def emit_warnings(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


def open_graph(
    source: Any, read_options: dict[str, Any], limits: dict[str, Any], path: Path | None = None
) -> Graph:
    """Return the open graph for `source`. An in-memory source is saved at `path`."""
    if isinstance(source, ResultWithGraph):
        source = source._graph
    if isinstance(source, Graph):
        if read_options or path is not None:
            raise ValueError("this graph is converted already, so read options do not apply")
        return source
    if is_path(source):
        if not is_path(read_options.get("nodes", "")):
            raise TypeError("for a graph in a file, nodes is the path of a node list")
        graph, notes = _native.load(source, read_options, limits)
        emit_warnings(notes)
        return Graph(graph)
    # Imported lazily, so that the programs start without numpy.
    with LAZY_IMPORT_LOCK:
        from ._objects import build_graph

    graph, node_order, notes = build_graph(source, read_options, limits, path)
    emit_warnings(notes)
    return _make_graph(graph, node_order)
