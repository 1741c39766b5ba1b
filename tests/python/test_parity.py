"""A table gives the same graph, or the same error, from every source type."""

import datetime
import random
import re
import warnings
from collections.abc import Callable
from typing import Any

import clusterability as c
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

HEADERS = [("source", "target"), ("to", "from"), ("who", "whom"), ("userId", "movieId"), ("u", "v")]
ID_FORMATTERS: list[Callable[[int], Any]] = [
    lambda node: node,
    lambda node: node - 9,
    lambda node: node * 10**15,
    lambda node: float(node),
    lambda node: f"n{node}",
    lambda node: f"é {node}, jr",
]
OTHER_COLUMNS: dict[str, Callable[[random.Random, int], Any]] = {
    "weight": lambda rng, row: rng.randrange(40) / 8 + 0.0625,
    "grade": lambda rng, row: rng.randrange(1, 6),
    "serial": lambda rng, row: row,
    "day": lambda rng, row: datetime.date(2020, 1, 1) + datetime.timedelta(row),
    "kind": lambda rng, row: rng.choice(["gift", "sale"]),
    "Type": lambda rng, row: rng.choice(["Directed", "Undirected"]),
}
CONDITIONS = {
    "weight": "weight>=2.5625",
    "grade": "grade!=3",
    "day": "day<2020-01-20",
    "kind": "kind=gift",
}


def make_random_case(rng: random.Random) -> tuple[pa.Table, dict[str, Any]]:
    rows = range(rng.randrange(25, 90))
    format_id = rng.choice(ID_FORMATTERS)
    gap = rng.choice([0, 0, 0, 100])
    sources = [format_id(rng.randrange(20)) for _ in rows]
    targets = [format_id(rng.randrange(20) + gap) for _ in rows]
    if rng.random() < 0.25:
        targets[rng.choice(rows)] = None
    columns = list(zip(rng.choice(HEADERS), [sources, targets], strict=True))
    options: dict[str, Any] = {"skip_missing": rng.random() < 0.5}
    for name in rng.sample(list(OTHER_COLUMNS), rng.randrange(4)):
        values = [OTHER_COLUMNS[name](rng, row) for row in rows]
        columns.insert(rng.choice([0, 1, 9, 9]), (name, values))
        if name in CONDITIONS and rng.random() < 0.4:
            options.setdefault("where", []).append(CONDITIONS[name])
    options |= rng.choice([{}, {}, {}, {"bipartite": True}, {"undirected": True}])
    return pa.table(dict(columns)), options


def get_outcome(source: Any, options: dict[str, Any]) -> str:
    """Return the fingerprint, or the options that the error names."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return str(c.Graph(source, threads=1, **options).info.fingerprint)
    except ValueError as error:
        option_names = re.findall(r"columns(?==|$)|bipartite=|skip_missing=|neither", str(error))
        return f"rejected {option_names}"


def test_every_source_type_gives_the_same_outcome() -> None:
    outcomes = []
    for seed in range(300):
        table, options = make_random_case(random.Random(seed))
        pl.DataFrame(table).write_csv("t.csv")
        pq.write_table(table, "t.parquet", row_group_size=16)
        frame = table.to_pandas(integer_object_nulls=True, date_as_object=seed % 2 == 0)
        arrow_backed = table.to_pandas(types_mapper=pd.ArrowDtype)
        sources = ["t.parquet", table, frame, arrow_backed]
        sources += [pl.DataFrame(table), duckdb.from_arrow(table)]
        results = [get_outcome(source, options) for source in sources]
        # Text alone cannot tell a header of unknown words from a row of names.
        is_unknown = "who" in table.column_names and set(table.schema.types) == {pa.string()}
        results.append(get_outcome("t.csv", options | ({"header": True} if is_unknown else {})))
        if len(set(results)) > 1:
            pytest.fail(f"seed {seed}, {options}: {results}\n{frame.head()}")
        outcomes.append(results[0].startswith("rejected"))
    assert 30 < sum(outcomes) < 200
