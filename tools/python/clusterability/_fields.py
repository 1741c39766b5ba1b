"""A result's JSON as attributes."""

from __future__ import annotations

import html
import json
from collections.abc import Iterator, Mapping
from typing import Any


def _wrap_value(value: Any) -> Any:
    if isinstance(value, dict):
        return Fields(value)
    return [_wrap_value(item) for item in value] if isinstance(value, list) else value


class Fields(Mapping[str, Any]):
    """A JSON object whose keys are attributes too: `result.delta_test.p`, `pair["from"]`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._wrapped: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._wrapped:
            self._wrapped[key] = _wrap_value(self._fields[key])
        return self._wrapped[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return repr(self._fields)

    def to_dict(self) -> dict[str, Any]:
        """Return a plain copy, equal to the program's parsed `--json`."""
        copy: dict[str, Any] = json.loads(json.dumps(self._fields))
        return copy


class Result(Fields):
    """What a program prints: its JSON as attributes, and its text when printed."""

    def __init__(self, rendered: tuple[str, str, str | None]) -> None:
        self._json, self._text, self._page = rendered
        super().__init__(json.loads(self._json))

    def __repr__(self) -> str:
        return self._text.rstrip()

    def to_json(self) -> str:
        """Return the line that `--json` prints."""
        return self._json

    def _repr_html_(self) -> str | None:
        if self._page is None:
            return None
        # An iframe isolates the page's CSS from the notebook's.
        style = "width: 100%; height: 44rem; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._page)}"></iframe>'
