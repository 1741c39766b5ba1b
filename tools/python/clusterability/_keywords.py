"""The keyword arguments that many functions share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

Path: TypeAlias = "str | os.PathLike[str]"


class Limits(TypedDict, total=False):
    """A job's resource limits. `memory`, such as "64M", bounds what is added to the process."""

    threads: int | None
    memory: int | str | None
    temp_dir: Path | None


class _Switches(TypedDict, total=False):
    """The read options for which False is the same as no value."""

    bipartite: bool | None
    skip_missing: bool | None


class Options(Limits, _Switches, total=False):
    """The limits, and how to read a graph that is not a `.csr` file.

    `nodes` is a node list's path for a file; otherwise it is an iterable of nodes, a mapping
    of nodes to classes, or a data frame. `class_column` is a column of that list or frame, or a
    NetworkX or igraph attribute. `where` is a condition such as "rating>=3", or a list of them.
    """

    directed: bool | None
    undirected: bool | None
    header: bool | None
    no_header: bool | None
    delimiter: str | None
    columns: Sequence[str | int] | None
    where: str | Sequence[str] | None
    format: str | None
    nodes: Path | Iterable[Any] | None
    class_column: str | None


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keywords for reading and the limits, and reject any other."""
    for name in options:
        if name not in Options.__annotations__:
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}; the shared ones are {known}")
    limits = check_integer_ranges(**{name: options.get(name) for name in Limits.__annotations__})
    reading = {
        name: value
        for name, value in options.items()
        if name not in Limits.__annotations__ and value is not None
    }
    for flag, opposite in [("undirected", "directed"), ("no_header", "header")]:
        if reading.pop(flag, False) and reading.setdefault(opposite, False):
            raise ValueError(f"{flag} contradicts {opposite}")
    if "columns" in reading:
        columns = reading["columns"]
        reading["columns"] = [
            str(name) for name in (columns.split(",") if isinstance(columns, str) else columns)
        ]
    if "where" in reading:
        where = reading["where"]
        reading["where"] = [where] if isinstance(where, str) else list(where)
    # A switch that is off is no option, so a graph that is converted already accepts it.
    for switch in _Switches.__annotations__:
        if not reading.get(switch, True):
            del reading[switch]
    return reading, limits


def add_output_options(limits: Mapping[str, Any], force: bool, exact_csv: bool) -> dict[str, Any]:
    """Return the keywords of a job that writes a file."""
    return {**limits, "force": force, "exact_csv": exact_csv}


def check_integer_ranges(**keywords: Any) -> dict[str, Any]:
    """Return `keywords`, or raise ValueError if an integer overflows its native type."""
    for name, value in keywords.items():
        if isinstance(value, int) and not 0 <= value < (
            2**32 if name in ("reps", "swaps", "pairs", "rounds") else 2**64
        ):
            raise ValueError(f"{name} is out of range: {value}")
    return keywords
