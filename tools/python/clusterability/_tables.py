"""Frames, arrays and lists as tables for the native module, which has all rules for reading."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import numpy.ma  # Now, since numpy would import it lazily, where a fork could interrupt it.

from ._forking import LAZY_IMPORT_LOCK

# The types that the native module accepts without conversion.
_PRIMITIVE_TYPES = {str, int, float, bytes, type(None)}


@dataclass
class Stream:
    """A table behind Arrow's C stream interface."""

    name: str
    stream: object


class Columns:
    """A table of lists, numpy arrays or pandas columns, which the native module reads in chunks."""

    def __init__(self, name: str, labels: Sequence[str], columns: Sequence[Any]) -> None:
        self.name = name
        self.labels = list(labels)
        self.kinds = [_get_column_kind(column) for column in columns]
        self.rows = len(columns[0]) if columns else 0
        self.pandas_metadata = ""
        self._columns = columns

    def values(self, column: int, start: int, end: int) -> list[Any] | tuple[str, bytes]:
        """Return rows `start:end` of `column` as primitives, or as a dtype code and bytes."""
        full_column = self._columns[column]
        values = (
            _series_to_array(full_column.iloc[start:end])
            if hasattr(full_column, "iloc")
            else full_column[start:end]
        )
        if isinstance(values, np.ndarray):
            code = _get_transfer_dtype(values.dtype)
            if code and not np.ma.is_masked(values):
                return code, np.asarray(values).astype(code, copy=False).tobytes()
            values = values.tolist()
        is_primitive = set(map(type, values)) <= _PRIMITIVE_TYPES
        return list(values if is_primitive else map(to_primitive, values))


Table = Stream | Columns


def is_instance(source: Any, module: str, name: str) -> bool:
    """Return whether `source` is a `module.name`, without importing `module`."""
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(source, cls)


def is_frame(source: Any) -> bool:
    if is_instance(source, "polars", "LazyFrame"):
        return True
    # A single column has a stream too, but neither of these.
    has_columns = hasattr(source, "columns") or hasattr(source, "schema")
    is_stream = hasattr(source, "__arrow_c_stream__")
    return is_instance(source, "pandas", "DataFrame") or (is_stream and has_columns)


def read_frame(frame: Any, name: str) -> Table:
    if is_instance(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    with LAZY_IMPORT_LOCK:
        if is_instance(frame, "pandas", "DataFrame") and not _supports_arrow_export(frame):
            return _read_pandas_frame(frame, name)
        return Stream(name, frame.__arrow_c_stream__())


def _supports_arrow_export(frame: Any) -> bool:
    """Whether pandas can export `frame`. Arrow has no type for arbitrary Python objects."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    types = [*frame.dtypes, *(level.dtype for level in levels)]
    return (
        hasattr(frame, "__arrow_c_stream__")
        and find_spec("pyarrow") is not None
        and frame.columns.is_unique
        and not any(dtype == np.dtype(object) or str(dtype).startswith("Sparse") for dtype in types)
    )


def _read_pandas_frame(frame: Any, name: str) -> Columns:
    """Return the columns and then the index, named and described as Arrow would have them."""
    labels = [str(label) for label in frame.columns]
    columns = [frame.iloc[:, index] for index in range(len(labels))]
    index_labels = []
    if frame.index.name is not None or not is_instance(frame.index, "pandas", "RangeIndex"):
        for level, label in enumerate(frame.index.names):
            has_unique_label = label is not None and str(label) not in labels
            index_labels.append(str(label) if has_unique_label else f"__index_level_{level}__")
            columns.append(frame.index.get_level_values(level).to_series())
    table = Columns(name, labels + index_labels, columns)
    table.pandas_metadata = json.dumps({"index_columns": index_labels})
    return table


def _series_to_array(column: Any) -> Any:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    return column.astype(object).to_numpy()


def _get_transfer_dtype(dtype: np.dtype[Any]) -> str | None:
    """Return the dtype code in which such an array is passed as bytes, if there is one."""
    if dtype.kind == "f":
        return "f4" if dtype.itemsize <= 4 else "f8"
    return {"i": "i8", "u": "u8", "M": "M8[us]"}.get(dtype.kind)


def _get_column_kind(column: Any) -> str:
    code = getattr(getattr(column, "dtype", None), "kind", "O")
    if code == "O" and isinstance(next(iter(column), None), list | dict | set | np.ndarray):
        return "unreadable"
    if code in "mcV":
        return "unreadable"
    return {"f": "floats", "M": "values", "b": "values"}.get(code, "ids")


def to_primitive(value: Any) -> Any:
    """Return `value` as None, a number or text. Equal values give equal results."""
    value = _unwrap_numpy_scalars(value)
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, list | dict | set | np.ndarray):
        raise ValueError(f"a {type(value).__name__} is not a valid node name")
    if isinstance(value, bool):
        return str(value)
    return value if value is None or isinstance(value, str | bytes | int | float) else str(value)


def _unwrap_numpy_scalars(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_unwrap_numpy_scalars, value))
    return value.item() if isinstance(value, np.number | np.bool_ | np.character) else value
