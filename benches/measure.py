"""Timing interleaved commands, and printing their medians."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH_DIRECTORY = Path(__file__).resolve().parent
Command = Sequence[object]


@dataclass
class Measurement:
    """The median seconds of a command, its maximum peak memory, and its last JSON."""

    seconds: float
    mebibytes: float
    json: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mebibytes:.0f} MiB"


def make_script_command(name: str, *arguments: object) -> Command:
    return [sys.executable, BENCH_DIRECTORY / name, *arguments]


def measure_command(command: Command) -> Measurement:
    """Runs a command. Only a line of JSON is kept of what it prints."""
    argv, start = [str(word) for word in command], time.perf_counter()
    is_quiet = "--json" not in argv and not Path(argv[0]).is_absolute()
    with subprocess.Popen(
        argv, stdout=subprocess.DEVNULL if is_quiet else subprocess.PIPE
    ) as child:
        stdout = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"failed: {' '.join(argv)}")
    result = json.loads(stdout or "{}")
    # The system's figure is never below this script's own size, so a program's own comes first.
    peak = result.get("resources", {}).get("peak_memory_bytes") or usage.ru_maxrss * 1024
    return Measurement(seconds, peak / 2**20, result)


def measure_interleaved(commands: Mapping[str, Command], rounds: int) -> dict[str, Measurement]:
    """Runs all commands in each round, so that timing noise affects them equally."""
    measurements = [
        {name: measure_command(command) for name, command in commands.items()}
        for _ in range(rounds)
    ]

    def aggregate_runs(runs: list[Measurement]) -> Measurement:
        stages = {
            stage: statistics.median(run.json[stage] for run in runs)
            for stage in ("load", "run")
            if stage in runs[0].json
        }
        return Measurement(
            statistics.median(run.seconds for run in runs),
            max(run.mebibytes for run in runs),
            runs[-1].json | stages,
        )

    return {
        name: aggregate_runs([round_results[name] for round_results in measurements])
        for name in commands
    }


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
