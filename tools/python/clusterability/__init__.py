"""Is this huge directed graph worth clustering?

>>> import clusterability
>>> clusterability.test(clusterability.generate("caveman"), reps=500).verdict
'possibly-clusterable'
"""

from ._forking import LAZY_IMPORT_LOCK as _LAZY_IMPORT_LOCK
from ._native import VERSION as __version__

# The programs import this module too, so the API is imported lazily.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import (
        cluster,
        compare,
        convert,
        estimate_classes,
        estimate_planarity,
        estimate_returns,
        estimate_size,
        from_model,
        generate,
        rewire,
        sample,
        score_labels,
        test,
    )
    from ._graph import Graph
    from ._results import (
        ClassModel,
        Communities,
        Comparison,
        Conversion,
        Fields,
        Outcome,
        Result,
        Sample,
        Scores,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _LAZY_IMPORT_LOCK:
            from . import _api, _results

        return getattr(_api if hasattr(_api, name) else _results, name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "ClassModel",
    "Communities",
    "Comparison",
    "Conversion",
    "Fields",
    "Graph",
    "Outcome",
    "Result",
    "Sample",
    "Scores",
    "__version__",
    "cluster",
    "compare",
    "convert",
    "estimate_classes",
    "estimate_planarity",
    "estimate_returns",
    "estimate_size",
    "from_model",
    "generate",
    "rewire",
    "sample",
    "score_labels",
    "test",
]
