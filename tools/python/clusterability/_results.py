"""Result types that have methods or arrays in addition to their JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal

from ._fields import Fields, Result
from ._forking import LAZY_IMPORT_LOCK
from ._graph import Graph, ResultWithGraph

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from . import _native

    _RenderedResult = tuple[str, str, str | None]

__all__ = [
    "ClassModel",
    "Communities",
    "Comparison",
    "Conversion",
    "Fields",
    "Outcome",
    "Result",
    "Sample",
    "Scores",
]


class _WithReport(Result):
    notes: list[str]

    def to_html(self) -> str:
        """Return the page that `--report` writes."""
        return self._page or ""


class _WithTrials(_WithReport):
    delta_test: Fields

    def __init__(self, rendered: _RenderedResult, trials: str) -> None:
        super().__init__(rendered)
        self._trials = trials
        self._parsed_trials: list[Fields] | None = None

    # Not a cached_property, whose lock before Python 3.12 a forked child could inherit.
    @property
    def trials(self) -> list[Fields]:
        """Each rep's tests."""
        if self._parsed_trials is None:
            self._parsed_trials = [Fields(trial) for trial in json.loads(self._trials)]
        return self._parsed_trials


class Outcome(_WithTrials):
    """Whether a graph is worth clustering. The arrays have an entry for each sampled node."""

    verdict: Literal["possibly-clusterable", "explained-by-degrees", "no-evidence", "untestable"]
    strength: Literal["strong", "moderate", "weak", "none", "undecided"]
    hidden_links: Fields | None
    two_sided: bool
    graph: Fields
    settings: Fields
    sampled_nodes: int
    mean_local_density: float | None
    delta: float | None
    delta_interval: list[float] | None
    degree_corrected: Fields
    # Only with a history.
    date: str
    alerts: list[Fields]
    baseline: Fields | None

    def __init__(
        self, rendered: _RenderedResult, trials: str, measured: _native.Measured, graph: Graph
    ) -> None:
        super().__init__(rendered, trials)
        self._measured, self._graph = measured, graph
        self._arrays: dict[str, NDArray[Any]] | None = None

    @property
    def _columns(self) -> dict[str, NDArray[Any]]:
        if self._arrays is None:
            self._arrays = self._read_columns()
        return self._arrays

    def _read_columns(self) -> dict[str, NDArray[Any]]:
        with LAZY_IMPORT_LOCK:
            import numpy as np

            from ._node_order import invert_order, read_node_columns

        nodes, *buffers = self._measured.columns()
        dtypes = {"neighbors": "u4", "arcs": "u8", "density": "f8", "expected_density": "f8"}
        node_ids = np.frombuffer(nodes, np.uint32)
        node_order = self._graph._node_order
        rows = slice(None) if node_order is None else np.argsort(invert_order(node_order)[node_ids])
        node_columns = read_node_columns(self._graph._native, node_ids[rows])
        measured = {
            name: np.frombuffer(column, dtype)[rows]
            for (name, dtype), column in zip(dtypes.items(), buffers, strict=True)
        }
        # A side comes last, as in the program's table.
        return {"node": node_columns.pop("node"), **measured, **node_columns}

    @property
    def densities(self) -> NDArray[np.float64]:
        """The local densities."""
        return self._columns["density"]

    @property
    def expected_densities(self) -> NDArray[np.float64]:
        """The densities that the degrees predict."""
        return self._columns["expected_density"]

    @property
    def node_names(self) -> NDArray[Any]:
        """The sampled nodes: integers if all names are integers and none was passed as a string."""
        return self._columns["node"]

    @property
    def node_sides(self) -> NDArray[np.uint8] | None:
        """Each sampled node's side, 1 or 2, if the graph was declared bipartite."""
        return self._columns.get("side")

    def density_table(self) -> dict[str, NDArray[Any]]:
        """Return the columns of `--densities`, ready for a data frame."""
        return dict(self._columns)

    def __getstate__(self) -> dict[str, Any]:
        # The native objects cannot be pickled, so their columns are copied out.
        return {**self.__dict__, "_arrays": self._columns, "_measured": None, "_graph": None}


class Comparison(_WithTrials):
    """Whether the first graph is more clustered than the second."""

    verdict: Literal["more-clustered", "less-clustered", "no-clear-difference", "untestable"]
    first: Fields
    second: Fields
    excess_test: Fields
    advantage_test: Fields | None


class Communities(_WithReport):
    """A graph's communities, and whether they are real. The arrays have an entry for each node."""

    verdict: Literal["real", "partly-real", "arbitrary", "noise", "undecided", "no-communities"]
    held_out_modularity: float | None
    held_out_interval: list[float] | None
    modularity: float
    communities: int
    sizes: Fields
    largest: list[Fields]
    #: The same figures for the coarser level; None if a resolution was given.
    parent: Fields | None
    borders: Fields | None

    def __init__(
        self, rendered: _RenderedResult, labels: bytearray, parents: bytearray | None, graph: Graph
    ) -> None:
        super().__init__(rendered)
        with LAZY_IMPORT_LOCK:
            import numpy as np

        #: Each node's community. They are numbered from 0, largest first.
        self.labels: NDArray[np.uint32] = np.frombuffer(labels, np.uint32)
        if graph._node_order is not None:
            self.labels = self.labels[graph._node_order]
        #: Each node's parent, numbered likewise; None if a resolution was given.
        self.parent_labels: NDArray[np.uint32] | None = None
        if parents is not None:
            self.parent_labels = np.frombuffer(parents, np.uint32)[self.labels]
        self._graph = graph
        self._arrays: dict[str, NDArray[Any]] | None = None

    @property
    def _nodes(self) -> dict[str, NDArray[Any]]:
        if self._arrays is None:
            with LAZY_IMPORT_LOCK:
                import numpy as np

                from ._node_order import read_node_columns

            node_ids = self._graph._node_order
            if node_ids is None:
                node_ids = np.arange(len(self.labels), dtype=np.uint32)
            self._arrays = read_node_columns(self._graph._native, node_ids)
        return self._arrays

    @property
    def node_names(self) -> NDArray[Any]:
        """The nodes that the labels belong to, in the order of `Graph.node_names`."""
        return self._nodes["node"]

    @property
    def node_sides(self) -> NDArray[np.uint8] | None:
        """Each node's side, 1 or 2, if the graph was declared bipartite."""
        return self._nodes.get("side")

    def table(self) -> dict[str, NDArray[Any]]:
        """Return the columns of `delta-cluster`'s table, ready for a data frame."""
        parents = {} if self.parent_labels is None else {"parent": self.parent_labels}
        return self._nodes | {"community": self.labels} | parents

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_arrays": self._nodes, "_graph": None}


class Scores(_WithReport):
    """How well given labels fit a graph."""

    modularity: float
    communities: int
    classes: list[Fields]


class ClassModel(_WithReport):
    """The arc probability for each pair of classes, and derived estimates."""

    classes: list[Fields]
    probabilities: list[Fields]
    within_over_between: Fields


class Conversion(ResultWithGraph):
    """What a conversion read and wrote. It is accepted in place of the new graph."""

    nodes: int
    arcs: int

    @property
    def graph(self) -> Graph:
        """The new graph."""
        return self._graph


class Sample(ResultWithGraph):
    """A sample's scores. It is accepted in place of the sampled graph, `sample`."""

    method: str
    nodes: int
    arcs: int
    distances: Fields

    @property
    def sample(self) -> Graph:
        """The sampled graph."""
        return self._graph
