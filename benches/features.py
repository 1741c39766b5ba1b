"""Every feature through the programs, the Rust library and Python, at three sizes."""

import json
import os
from pathlib import Path

from measure import (
    BENCH_DIRECTORY,
    Command,
    Measurement,
    make_script_command,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
)

SMALL_NODE_COUNT = 300
LARGE_NODE_COUNT = 1_791_489
HUGE_NODE_COUNT = 17_914_890
METHODS = ["rns", "rnd", "rls", "rli", "rws", "rwi", "ffs", "ffi"]
INPUTS = {"names.tsv": "names", "edges.parquet": "parquet", "edges.npy": "array"}
INTERFACES = ["program", "Rust", "Python"]
LIBRARY = BENCH_DIRECTORY.parent / "target/release/examples/library"


def build_library() -> None:
    measure_command(["cargo", "build", "-q", "--release", "--example=library"])


def get_command_lines(node_count: int) -> dict[str, str]:
    """library.rs and module.py know the features by these names."""
    run = "delta-run graph.csr --reps 500"
    return {
        **{f"convert {file}": f"delta-convert {file} out.csr" for file in ["edges.csv", *INPUTS]},
        "default": "delta-run graph.csr",
        "history": "delta-run graph.csr --history history.jsonl",
        "test": run,
        "densities": f"{run} --densities densities.csv",
        "report": f"{run} --report out.html",
        "against": f"{run} --against graph.csr",
        "shard": f"{run} --shard 0/7 --out part",
        "cluster": "delta-cluster graph.csr communities.csv --resolution 1",
        "labels": "delta-cluster graph.csr --labels communities.csv",
        "verify": "delta-info graph.csr --verify",
        "edges": "delta-info graph.csr --edges out.csv",
        **{f"sample {name}": f"delta-sample graph.csr out.csr --method {name}" for name in METHODS},
        **{
            estimator: f"delta-estimate {estimator} graph.csr"
            for estimator in ("classes", "classes --exact", "size", "returns", "planarity")
        },
        "er": f"delta-gen er out.csr --nodes {node_count} --mean-degree 16",
        "cm": f"delta-gen cm out.csr --nodes {node_count} --min-degree 10",
        "caveman": f"delta-gen caveman out.csr --cliques {node_count // 20} --clique-size 20",
        "sbm": f"delta-gen sbm out.csr --nodes {node_count} --p-in 0.1 --p-out {6 / node_count}",
        "web": f"delta-gen web out.csr --nodes {node_count}",
        "from-model": "delta-gen from-model model.json out.csr",
        "rewire": "delta-gen rewire graph.csr out.csr --swaps 1",
    }


def make_inputs(node_count: int) -> None:
    if Path("model.json").exists():
        return
    measure_command(
        ["delta-gen", "web", "graph.csr", "--seed=11", "--nodes", node_count, "--quiet"]
    )
    measure_command(["delta-info", "graph.csr", "--edges", "edges.csv", "--quiet"])
    for file, kind in INPUTS.items():
        if file.endswith(".npy") and node_count == HUGE_NODE_COUNT:
            continue
        measure_command(make_script_command("inputs.py", kind, file, "edges.csv"))
    model = measure_command(["delta-estimate", "classes", "graph.csr", "--json", "--quiet"])
    Path("model.json").write_text(json.dumps(model.json))


def format_number(seconds: float) -> str:
    """Two digits, and no exponent."""
    return f"{float(f'{seconds:.2g}'):g}"


def measure_feature(feature: str, node_count: int, rounds: int) -> dict[str, Measurement]:
    """Runs a feature through each interface that has it; on the huge graph, only as a program."""
    commands: dict[str, Command] = {
        "program": [*get_command_lines(node_count)[feature].split(), "--json", "--quiet"],
        "Rust": [LIBRARY, feature, node_count],
        "Python": make_script_command("module.py", feature, node_count),
    }
    unsupported = {"shard": ["Python"], "convert edges.npy": ["program", "Rust"]}.get(feature, [])
    if node_count == HUGE_NODE_COUNT:
        unsupported = [*unsupported, "Rust", "Python"]
    commands = {name: command for name, command in commands.items() if name not in unsupported}
    return measure_interleaved(commands, 1 if node_count == HUGE_NODE_COUNT else rounds)


def format_seconds(measurement: Measurement | None) -> str:
    return format_number(measurement.json.get("run", measurement.seconds)) if measurement else ""


def format_peak_memory(measurement: Measurement | None) -> str:
    return f"{measurement.mebibytes:.0f}" if measurement else ""


def print_table(work_directory: Path, rounds: int) -> None:
    build_library()
    rows: dict[str, list[str]] = {feature: [] for feature in get_command_lines(1)}
    titles = []
    # A size at a time, so that its files stay in the page cache.
    for size, node_count in {
        "Small": SMALL_NODE_COUNT,
        "Large": LARGE_NODE_COUNT,
        "Huge": HUGE_NODE_COUNT,
    }.items():
        directory = work_directory / f"web{node_count}"
        directory.mkdir(exist_ok=True)
        os.chdir(directory)
        make_inputs(node_count)
        interfaces = INTERFACES[:1] if node_count == HUGE_NODE_COUNT else INTERFACES
        titles += [f"{size}, {name}" for name in interfaces]
        titles += [f"{size}, MiB"] * (node_count != SMALL_NODE_COUNT)
        for feature, cells in rows.items():
            measurements = measure_feature(feature, node_count, rounds)
            cells += [format_seconds(measurements.get(name)) for name in interfaces]
            cells += [format_peak_memory(measurements.get("program"))] * (
                node_count != SMALL_NODE_COUNT
            )
    print_header("Feature", *titles)
    for feature, cells in rows.items():
        print_row(f"`{feature}`", *cells)


def print_shape_table(files: dict[str, Path], rounds: int) -> None:
    """The programs' features that read a graph, on each edge list."""
    lines = {"convert": "delta-convert edges.txt graph.csr"}
    lines |= {name: line for name, line in get_command_lines(1).items() if "graph.csr" in line}
    lines["size --exact"] = "delta-estimate size --exact graph.csr"
    # Isolated nodes can make more communities than a node list may have classes.
    del lines["labels"]
    rows: dict[str, list[Measurement]] = {feature: [] for feature in lines}
    for file in files.values():
        Path("edges.txt").unlink(missing_ok=True)
        Path("edges.txt").symlink_to(file)
        Path("history.jsonl").unlink(missing_ok=True)
        commands = {name: [*line.split(), "--json", "--quiet"] for name, line in lines.items()}
        for feature, measurement in measure_interleaved(commands, rounds).items():
            rows[feature].append(measurement)
    print_header("Feature", *files, "Max MiB")
    for feature, measurements in rows.items():
        largest = max(measurements, key=lambda measurement: measurement.mebibytes)
        print_row(f"`{feature}`", *map(format_seconds, measurements), format_peak_memory(largest))
