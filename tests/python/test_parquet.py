import random
import re
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

IDS = np.random.default_rng(1).integers(0, 20_000, (300_000, 2))
ID_CONVERTERS = {
    "int64": lambda ids: pa.array(ids - 5),
    "uint32": lambda ids: pa.array(ids + 2**31, pa.uint32()),
    "uint64": lambda ids: pa.array(2**64 - 1 - ids.astype("u8") * 2**20),
    "string": lambda ids: pa.array([f"page {id}" if id % 2 else str(id) for id in ids]),
}


def make_table(kind):
    source, target = map(ID_CONVERTERS[kind], IDS.T)
    return pa.table({"weight": np.ones(len(IDS)), "dst": target, "src": source})


@pytest.mark.parametrize("kind", ID_CONVERTERS)
def test_files_and_directories_match_their_csv(kind, run_program):
    edges = make_table(kind)
    duckdb.from_arrow(edges).write_csv("g.csv")
    duckdb.from_arrow(edges).write_parquet("duckdb.parquet")
    duckdb.sql(
        "COPY (SELECT *, hash(src) % 3 AS part FROM edges)"
        " TO 'hive' (FORMAT parquet, PARTITION_BY part)"
    )
    duckdb.sql("COPY edges TO 'csv' (FORMAT csv, PER_THREAD_OUTPUT)")
    Path("spark").mkdir()
    for index, codec in enumerate(["snappy", "zstd", "gzip", "lz4", "brotli", "none"]):
        part = edges.slice(60_000 * index, 60_000)
        pq.write_table(
            part,
            f"spark/part-{index}.parquet",
            compression=codec,
            row_group_size=25_000,
            use_dictionary=index % 2 == 0,
            data_page_version=f"{1 + index // 3}.0",
        )
        Path(f"spark/.part-{index}.parquet.crc").write_bytes(b"crc\0\1")
    Path("spark/_SUCCESS").touch()
    results = [
        run_program(f"delta-convert {name} g.csr")
        for name in ("g.csv", "duckdb.parquet", "hive", "csv", "spark")
    ]
    assert len({(graph["fingerprint"], graph["duplicates_dropped"]) for graph in results}) == 1


def test_a_null_id_is_an_error_that_names_the_row(run_program):
    for ids in ([1] * 9000 + [None], ["a"] * 9000 + [None], [1.0] * 9000 + [float("nan")]):
        pq.write_table(pa.table({"a": ids[:1] * 9001, "b": ids}), "g.parquet", row_group_size=4000)
        with pytest.raises(RuntimeError, match=r"g\.parquet: row 9,001: the target id is null"):
            run_program("delta-convert g.parquet g.csr")


def test_uuids_and_gephis_type_column_are_read_as_in_text(run_program):
    edges = duckdb.sql(
        "SELECT md5(i::TEXT)::UUID AS source, md5((i + 1)::TEXT)::UUID AS target,"
        " 'Undirected' AS type FROM range(9) AS _(i)"
    )
    edges.write_csv("g.csv")
    edges.write_parquet("g.parquet")
    results = [run_program(f"delta-info {name}") for name in ("g.csv", "g.parquet")]
    assert results[0]["fingerprint"] == results[1]["fingerprint"] and not results[1]["directed"]


def test_columns_without_ids_are_rejected(run_program):
    duckdb.sql("SELECT DATE '2020-01-01' AS a, [1] AS b, 1.5::DOUBLE AS c, 2 AS d").write_parquet(
        "g.parquet"
    )
    for flags, expected_message in [
        ("", "Choose the endpoints"),
        ("--columns d,2", "neither"),
        ("--columns c,d", "exact integer"),
        ("--columns 4,5", "no column 5"),
    ]:
        with pytest.raises(RuntimeError, match=expected_message):
            run_program(f"delta-convert g.parquet g.csr {flags}")
    Path("job/_temporary").mkdir(parents=True)
    with pytest.raises(RuntimeError, match="has not finished"):
        run_program("delta-convert job g.csr")


def test_corruption_is_an_error_and_never_a_panic(run_program):
    pq.write_table(make_table("string").slice(0, 40), "g.parquet", compression="none")
    valid_bytes, rng, errors = Path("g.parquet").read_bytes(), random.Random(1), []
    for trial in range(150):
        offset = rng.randrange(5, len(valid_bytes))
        Path("g.parquet").write_bytes(
            valid_bytes[:offset]
            + (b"" if trial < 5 else bytes([rng.randrange(256)]) + valid_bytes[offset + 1 :])
        )
        try:
            run_program("delta-info g.parquet -q")
            assert trial >= 5
        except RuntimeError as error:
            errors.append(str(error))
    assert len(errors) > 20 and all(
        re.fullmatch(r"error: g\.parquet: .*\n", error) for error in errors
    )


def test_one_huge_row_group_is_streamed_within_the_cap(run_program):
    ids = np.random.default_rng(1).integers(0, 200_000, (2, 12_000_000))
    pq.write_table(
        pa.table({"source": ids[0], "target": ids[1]}), "g.parquet", row_group_size=2**30
    )
    resources = run_program("delta-convert g.parquet g.csr --memory 64M")["resources"]
    assert (resources["peak_memory_bytes"] or 0) <= 64 << 20 and resources["spilled_bytes"] > 0


@pytest.mark.parametrize("length", [30, 3000])
def test_names_in_one_row_group_keep_within_the_cap(length, run_program):
    names = np.array([f"{node:0{length}x}n" for node in range(2_400_000 // length)])
    ids = np.random.default_rng(1).integers(0, len(names), (2, 10 * len(names)))
    edges = pa.table({"source": names[ids[0]], "target": names[ids[1]]})
    pq.write_table(edges, "pyarrow.parquet", row_group_size=2**30)
    duckdb.from_arrow(edges).write_parquet("duckdb.parquet", row_group_size=2**30)
    for name in ("pyarrow.parquet", "duckdb.parquet"):
        cap = 32
        for _ in range(3):
            try:
                resources = run_program(f"delta-convert {name} g.csr --memory {cap}M")["resources"]
                break
            except RuntimeError as error:
                cap = int(re.findall(r"--memory (\d+)M", str(error))[0])
        else:
            pytest.fail(f"{name}: the suggested caps are insufficient")
        assert (resources["peak_memory_bytes"] or 0) <= cap << 20, name
