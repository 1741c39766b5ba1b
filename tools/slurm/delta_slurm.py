#!/usr/bin/env python3
"""Submit the conversion, a job array of shards and the merge for each graph to Slurm.

Each graph's result is appended to a history file as a dated JSON line, with alerts if it departs
from that graph's healthy runs. Submitting again does only what is not finished.
Needs Python 3.8, and the delta-* programs on the PATH.
"""

from __future__ import annotations

import argparse
import contextlib
import datetime
import fcntl
import hashlib
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Iterator

# What delta-merge exits with when --fail-on is met.
ALARM_EXIT_CODE = 3
# The pairs of links that delta-run --history hides. A shard does not know of the history.
HISTORY_PAIRS = 4096
PART_RETENTION_SECONDS = 24 * 3600
# The SLURM_ variables that configure the client commands. All others describe a job.
SLURM_CLIENT_PREFIXES = (
    "SLURM_CLUSTERS",
    "SLURM_CONF",
    "SLURM_DEBUG_FLAGS",
    "SLURM_EXIT_",
    "SLURM_HINT",
    "SLURM_JWT",
    "SLURM_SACK_",
    "SLURM_UMASK",
)
# The core counts of other schedulers, which the programs also obey.
CORE_COUNT_VARIABLES = ("NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC")


class StepError(Exception):
    """A step failed. The message names the cause."""


def compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def write_atomically(path: Path, text: str) -> None:
    """Replace a file so that a kill leaves either the old one or the new."""
    path = path.resolve()
    temp_path = path.with_name(f".{path.name}.{os.uname().nodename}.{os.getpid()}")
    with temp_path.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(path, temp_path)
    temp_path.replace(path)


@contextlib.contextmanager
def lock_file(path: Path) -> Iterator[None]:
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@dataclass
class Plan:
    """One graph's work, saved for its jobs to read."""

    source: str
    # The graph's work directory. Queued jobs read the field by this name.
    folder: str
    history: str
    date: str
    shards: int
    convert_flags: list[str]
    run_flags: list[str]
    merge_flags: list[str]
    programs: str

    def run(
        self, program: str, *arguments: object, stdout: int | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a program, whose messages go to the job's log."""
        command = [os.path.join(self.programs, program), *map(str, arguments)]
        print("$", shlex.join(command), flush=True)
        return subprocess.run(command, stdout=stdout, check=False)

    def run_for_json(self, program: str, *arguments: object) -> dict[str, Any]:
        """Run a program that must succeed, and return its JSON."""
        process = self.run(program, *arguments, "--json", stdout=subprocess.PIPE)
        if process.returncode != 0:
            raise StepError(f"{program} failed on {self.source}")
        result: dict[str, Any] = json.loads(process.stdout)
        return result

    @property
    def graph(self) -> Path:
        return Path(self.source if self.source.endswith(".csr") else f"{self.folder}/graph.csr")

    def prepare_parts(self) -> tuple[str, list[Path]]:
        """Create the parts' directory, and return the graph's fingerprint and the parts' paths."""
        info = self.run_for_json("delta-info", self.graph)
        run_digest = compute_digest(
            [info["fingerprint"], info["version"], self.run_flags, self.shards]
        )
        directory = Path(self.folder, "parts", run_digest)
        directory.mkdir(parents=True, exist_ok=True)
        return info["fingerprint"], [directory / f"{shard}.part" for shard in range(self.shards)]

    def compute_input_digest(self) -> str:
        """Return a digest that changes with any input file, a flag or the program."""
        flags = [*self.convert_flags, "--list-inputs"]
        files = self.run_for_json("delta-convert", self.source, self.graph, *flags)["files"]
        program = Path(self.programs, "delta-convert").stat()
        return compute_digest([files, self.convert_flags, program.st_size, program.st_ctime_ns])


def convert_graph(plan: Plan) -> None:
    if plan.graph == Path(plan.source):
        plan.run_for_json("delta-info", plan.graph)
        return
    digest_path = Path(plan.folder, "converted")
    with lock_file(digest_path):
        input_digest = plan.compute_input_digest()
        if digest_path.exists() and digest_path.read_text() == input_digest:
            with contextlib.suppress(StepError):
                plan.run_for_json("delta-info", plan.graph, "--verify")
                print("Converted already")
                return
        # A job that received SIGKILL leaves its unfinished output behind.
        for stale in [digest_path, *Path(plan.folder).glob(".delta-*.tmp")]:
            stale.unlink(missing_ok=True)
        plan.run_for_json("delta-convert", plan.source, plan.graph, *plan.convert_flags)
        if plan.compute_input_digest() != input_digest:
            raise StepError(f"{plan.source} changed while it was read; submit it again")
        write_atomically(digest_path, input_digest)


def run_shard(plan: Plan) -> None:
    shard = int(os.environ["SLURM_ARRAY_TASK_ID"])
    fingerprint, parts = plan.prepare_parts()
    if parts[shard].exists():
        print("Finished already")
        return
    temp_part = parts[shard].with_suffix(f".{os.environ['SLURM_JOB_ID']}")
    result = plan.run_for_json(
        "delta-run",
        plan.graph,
        *plan.run_flags,
        "--shard",
        f"{shard}/{plan.shards}",
        "--out",
        temp_part,
    )
    if result["graph"]["fingerprint"] != fingerprint:
        raise StepError(f"{plan.graph} was replaced during the run")
    temp_part.replace(parts[shard])


def is_corrupt(plan: Plan, part: Path) -> bool:
    """Whether delta-merge rejects the contents of `part` when it is given no other."""
    command = [os.path.join(plan.programs, "delta-merge"), f"./{part.name}", "--quiet"]
    process = subprocess.run(command, cwd=part.parent, capture_output=True, check=False)
    # Only an error in a file's contents starts with the file's name.
    return process.stderr.startswith(f"error: ./{part.name}: ".encode())


def merge_parts(plan: Plan) -> None:
    _, parts = plan.prepare_parts()
    run_directory = parts[0].parent
    flags = [
        f"--history={plan.history}",
        f"--source={plan.source}",
        f"--date={plan.date}",
        f"--report={plan.folder}/{plan.date}.html",
        *plan.merge_flags,
    ]
    process = plan.run("delta-merge", *parts, *flags)
    if process.returncode not in (0, ALARM_EXIT_CODE):
        # The next submission runs only these shards again.
        for part in parts:
            if is_corrupt(plan, part):
                print(f"Removing the corrupt part {part}")
                part.unlink()
        raise StepError(f"delta-merge failed on {plan.source}")
    for other_run in run_directory.parent.iterdir():
        if (
            other_run != run_directory
            and other_run.stat().st_mtime < run_directory.stat().st_mtime - PART_RETENTION_SECONDS
        ):
            shutil.rmtree(other_run, ignore_errors=True)
    # Slurm sends its mail for a job that fails.
    sys.exit(process.returncode)


STEPS = {"convert": convert_graph, "run": run_shard, "merge": merge_parts}


def is_job_variable(name: str) -> bool:
    """Whether the environment variable `name` describes the job that this process runs in."""
    is_slurm_job_variable = name.startswith("SLURM_") and not name.startswith(SLURM_CLIENT_PREFIXES)
    return is_slurm_job_variable or name in CORE_COUNT_VARIABLES


def submit_jobs(plan: Plan, sbatch_flags: list[str], mail: str | None) -> list[str]:
    """Submit the three jobs, each after the one before, and return their ids."""
    if not os.path.exists(plan.source):
        raise StepError(f"{plan.source} does not exist")
    logs = Path(plan.folder, "logs")
    logs.mkdir(parents=True, exist_ok=True)
    file = logs / f"{plan.date}-{compute_digest(asdict(plan))}.plan"
    write_atomically(file, json.dumps(asdict(plan)))
    # A job inherits the environment, so one that submits others would pass on its own limits.
    environment = {name: value for name, value in os.environ.items() if not is_job_variable(name)}
    mail_flags = [f"--mail-user={mail}", "--mail-type=FAIL"] if mail else []
    # A mail's subject has the job's name, and nothing else that tells which graph it is about.
    graph_in_name = f":{Path(plan.folder).name}" if mail else ""
    jobs: list[str] = []
    cluster = ""
    for step in STEPS:
        # In a log's name, Slurm reads % as the start of a pattern.
        log = f"{logs}/{plan.date}-{step}".replace("%", "%%") + (
            "-%A_%a.log" if step == "run" else "-%j.log"
        )
        flags = [
            f"--job-name=delta-{step}{graph_in_name}",
            f"--output={log}",
            "--open-mode=append",
            "--requeue",
            *mail_flags,
            *sbatch_flags,
        ]
        if step == "run":
            flags.append(f"--array=0-{plan.shards - 1}")
        if jobs:
            flags += [f"--dependency=afterok:{jobs[-1]}", "--kill-on-invalid-dep=yes"]
        if cluster:
            # An id means nothing on another cluster. Of two such flags, sbatch takes the last.
            flags.append(f"--clusters={cluster}")
        script = shlex.join(
            ["exec", sys.executable, os.path.abspath(__file__), "--step", step, str(file)]
        )
        process = subprocess.run(
            ["sbatch", "--parsable", *flags, f"--wrap={script}"],
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
            check=False,
        )
        if process.returncode != 0:
            raise StepError(f"sbatch rejected the {step} job of {plan.source}")
        job, _, cluster = process.stdout.strip().partition(";")
        jobs.append(job)
    return jobs


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("graphs", nargs="*", metavar="GRAPH", help="an edge list, a directory or a .csr file")
    add("--list", type=Path, metavar="FILE", help="a file with one such path on each line")
    add(
        "--work",
        type=Path,
        default=Path("delta-work"),
        metavar="DIR",
        help="a directory that all nodes share (default: %(default)s)",
    )
    add("--history", type=Path, metavar="FILE", help="default: history.jsonl in that directory")
    add(
        "--shards",
        type=int,
        default=8,
        metavar="N",
        help="tasks in each array (default: %(default)s)",
    )
    add(
        "--date",
        type=datetime.date.fromisoformat,
        default=datetime.date.today(),
        help="the date in the history (default: today)",
    )
    add("--accept", action="store_true", help="make these runs the graphs' new baselines")
    add(
        "--size-tolerance",
        type=float,
        metavar="T",
        help="the fraction by which a graph's size may vary (default: learned from its history)",
    )
    add(
        "--fail-on",
        choices=["change", "weak", "change,weak"],
        metavar="CASES",
        help="fail the merge job on an alert (change), a strength below moderate (weak) or both",
    )
    add(
        "--mail",
        metavar="ADDRESS",
        help="have Slurm send mail when a job fails; by default it implies --fail-on=change",
    )
    for name, default in [("convert", ""), ("run", "--reps 500"), ("sbatch", "")]:
        program = name if name == "sbatch" else f"delta-{name}"
        add(
            f"--{name}",
            type=shlex.split,
            default=default,
            metavar="FLAGS",
            help=f"flags for {program}, as in --{name}='...' (default: '%(default)s')",
        )
    args = parser.parse_args()
    if args.list:
        lines = map(str.strip, args.list.read_text("utf-8-sig").splitlines())
        args.graphs += [line for line in lines if line and not line.startswith("#")]
    if not args.graphs or args.shards < 1:
        parser.error("give at least one graph, and at least one shard")
    if args.size_tolerance is not None and not 0 <= args.size_tolerance < math.inf:
        parser.error("--size-tolerance must be a fraction of at least 0, such as 0.5 for 50%")
    if any(flag.startswith("--against") for flag in args.run):
        parser.error("each graph is compared with its own history, so --against does not apply")
    return args


def get_run_flags(args: argparse.Namespace) -> list[str]:
    has_pairs = any(flag.partition("=")[0] == "--pairs" for flag in args.run)
    return [*args.run] if has_pairs else [*args.run, f"--pairs={HISTORY_PAIRS}"]


def get_merge_flags(args: argparse.Namespace) -> list[str]:
    flags = ["--accept"] if args.accept else []
    if args.size_tolerance is not None:
        flags.append(f"--size-tolerance={args.size_tolerance}")
    if args.fail_on or args.mail:
        flags.append(f"--fail-on={args.fail_on or 'change'}")
    return flags


def submit_all_graphs() -> int:
    args, program = parse_arguments(), shutil.which("delta-run")
    if program is None or shutil.which("sbatch") is None:
        raise StepError("delta-run and sbatch must be on the PATH")
    work_directory, failed = args.work.absolute(), False
    history = (args.history or work_directory / "history.jsonl").absolute()
    history.parent.mkdir(parents=True, exist_ok=True)
    # Symlinks are not resolved: "latest" is one graph, whichever file it points to.
    for source in dict.fromkeys(map(os.path.abspath, args.graphs)):
        name = re.sub(r"[^\w.-]", "_", os.path.basename(source))[:80]
        directory = work_directory / f"{name}-{compute_digest(source)[:8]}"
        programs = os.path.dirname(os.path.abspath(program))
        plan = Plan(
            source,
            str(directory),
            str(history),
            str(args.date),
            args.shards,
            args.convert,
            get_run_flags(args),
            get_merge_flags(args),
            programs,
        )
        try:
            jobs = submit_jobs(plan, args.sbatch, args.mail)
            print(f"{source}: jobs {' '.join(jobs)}, logs in {directory}/logs")
        except (StepError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            failed = True
    return int(failed)


def main() -> int:
    try:
        if sys.argv[1:2] != ["--step"]:
            return submit_all_graphs()
        STEPS[sys.argv[2]](Plan(**json.loads(Path(sys.argv[3]).read_text())))
    except (StepError, OSError, UnicodeError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
