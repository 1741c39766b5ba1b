from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypeAlias, TypedDict, final

_Path: TypeAlias = str | PathLike[str]
_Keywords: TypeAlias = Mapping[str, object]
# JSON, text, and an optional HTML page.
_RenderedResult: TypeAlias = tuple[str, str, str | None]

__all__ = [
    "VERSION",
    "Graph",
    "Measured",
    "build",
    "check_output",
    "cli",
    "cluster",
    "compare",
    "convert",
    "earlier_result",
    "estimate",
    "from_model",
    "generate",
    "load",
    "rewire",
    "sample",
    "score_labels",
    "test",
]

VERSION: str

class _OutLists(TypedDict):
    starts: bytearray
    targets: bytearray

class _Classes(TypedDict):
    names: list[bytes]
    places: bytearray

@final
class Graph:
    def info(self) -> _RenderedResult: ...
    def node_count(self) -> int: ...
    def path(self) -> str | None: ...
    def verify(self, limits: _Keywords) -> None: ...
    def write_edges(self, path: _Path, limits: _Keywords) -> None: ...
    def write_nodes(self, path: _Path, limits: _Keywords) -> None: ...
    def out_lists(self, limits: _Keywords) -> _OutLists: ...
    def classes(self) -> _Classes | None: ...
    def names(self, nodes: bytes) -> bytearray | list[str]: ...
    def sides(self, nodes: bytes) -> bytearray | None: ...

@final
class Measured:
    def columns(self) -> list[bytearray]: ...

def load(path: _Path, reading: _Keywords, limits: _Keywords) -> tuple[Graph, list[str]]: ...
def convert(
    inputs: Sequence[_Path], output: _Path, reading: _Keywords, limits: _Keywords
) -> tuple[Graph, _RenderedResult, list[str]]: ...
def build(
    edges: object,
    nodes: Sequence[tuple[object, str | None]],
    reading: _Keywords,
    path: _Path | None,
    limits: _Keywords,
) -> tuple[Graph, list[str]]: ...
def test(
    graph: Graph, testing: _Keywords, watching: _Keywords, limits: _Keywords
) -> tuple[_RenderedResult, str, Measured]: ...
def compare(
    graph: Graph, other: Graph | str, testing: _Keywords, limits: _Keywords
) -> tuple[_RenderedResult, str]: ...
def cluster(
    graph: Graph, path: _Path | None, clustering: _Keywords, limits: _Keywords
) -> tuple[_RenderedResult, bytearray, bytearray | None]: ...
def score_labels(
    graph: Graph,
    source: _Path | tuple[object, bool] | None,
    column: str | None,
    clustering: _Keywords,
    limits: _Keywords,
) -> _RenderedResult: ...
def check_output(kind: str, path: _Path, source: _Path | None, limits: _Keywords) -> None: ...
def earlier_result(path: _Path) -> str | None: ...
def sample(
    graph: Graph, path: _Path | None, sampling: _Keywords, limits: _Keywords
) -> tuple[Graph, _RenderedResult]: ...
def generate(
    model: str, parameters: str, path: _Path | None, seed: int | None, limits: _Keywords
) -> Graph: ...
def from_model(
    source: tuple[str] | _Path,
    nodes: int | None,
    plain: bool,
    path: _Path | None,
    seed: int | None,
    limits: _Keywords,
) -> Graph: ...
def rewire(
    graph: Graph, path: _Path | None, swaps: int | None, seed: int | None, limits: _Keywords
) -> Graph: ...
def estimate(
    what: str, graph: Graph, estimating: _Keywords, limits: _Keywords
) -> _RenderedResult: ...
def cli(name: str, arguments: list[str]) -> int | None: ...
