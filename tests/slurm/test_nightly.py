import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import get_stdout, wait_until

SUBMIT_SCRIPT = Path(__file__).parents[2] / "tools/slurm/delta_slurm.py"


@pytest.fixture(autouse=True)
def use_temp_directory(slurm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def submit_graphs(*arguments):
    command = [sys.executable, SUBMIT_SCRIPT, "--shards=3", "--run=--reps 20", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def wait_for_history():
    wait_until(lambda: get_stdout("squeue", "-h", "-o%i") == "", "the jobs")
    return [json.loads(line) for line in Path("delta-work/history.jsonl").read_text().splitlines()]


def generate_graph(path, p_in):
    subprocess.run(
        ["delta-gen", "sbm", path, "--nodes=5000", f"--p-in={p_in}", "--p-out=0.001"], check=True
    )


def read_logs():
    return "".join(log.read_text() for log in Path("delta-work").glob("*/logs/*.log"))


def test_appends_each_result_once_and_compares_with_previous_result():
    graph = "it's $(a) 100%j.txt"
    generate_graph(graph, 0.3)
    Path("bad.txt").write_text("1 2\n3\n")
    Path("list").write_text(f"\ufeff# tonight\r\nbad.txt\r\ngone.txt\r\n{graph}\r\n")
    submitted = submit_graphs("--list=list", "--date=2030-01-01", "--sbatch=-c 1 --mem=150")
    assert submitted.returncode == 1 and "gone.txt does not exist" in submitted.stderr
    (first,) = wait_for_history()
    expected = json.loads(get_stdout("delta-run", graph, "--reps=20", "--pairs=4096", "--json"))
    assert all(first[key] == expected[key] for key in expected.keys() - {"graph", "resources"})
    assert (first["date"], first["comparison"]) == ("2030-01-01", None)
    assert (first["resources"]["threads"], first["resources"]["memory_cap_bytes"]) == (1, 150 << 20)
    assert (
        "bad.txt, line 2" in read_logs() and "\x1b" not in read_logs() and "\r" not in read_logs()
    )

    submit_graphs(graph, "--date=2030-01-01")
    assert wait_for_history() == [first]
    assert [
        read_logs().count(f"{prefix} already") for prefix in ("Converted", "Finished", "history")
    ] == [
        1,
        3,
        1,
    ]

    # The same modification time must not hide a new version.
    before = os.stat(graph)
    generate_graph(graph, 0.1)
    os.utime(graph, ns=(before.st_atime_ns, before.st_mtime_ns))
    submit_graphs(graph, "--date=2030-01-02")
    _, second = wait_for_history()
    assert second["graph"]["fingerprint"] != first["graph"]["fingerprint"]
    assert second["comparison"]["previous_date"] == "2030-01-01"
    assert second["alerts"][0]["code"] == "size-jumped"
    assert read_logs().count("Finished already") == 3


def test_an_alert_is_mailed_until_the_graph_is_repaired_or_accepted(slurm):
    generate_graph("whole.csv", 0.2)
    rows = Path("whole.csv").read_text().splitlines(keepends=True)
    half = rows[: len(rows) // 2]
    runs = [(rows, []), (half, []), (half, []), (rows, []), (half, ["--accept"])]
    for day, (run_rows, flags) in enumerate(runs, 1):
        Path("edges.csv").write_text("".join(run_rows))
        submit_graphs(
            "edges.csv", "--shards=2", f"--date=2030-01-0{day}", "--mail=me@localhost", *flags
        )
        history = wait_for_history()
    codes = [[alert["code"] for alert in line["alerts"]] for line in history]
    assert codes == [[], ["size-jumped"], ["size-jumped"], [], []]
    assert history[-1]["accepted"]
    mails = (slurm / "mailbox").read_text().splitlines()
    assert len(mails) == 2
    for part in ("delta-merge:edges.csv", "ExitCode 3", "me@localhost"):
        assert all(part in mail for mail in mails), mails
    assert "Trend" in next(Path("delta-work").glob("*/2030-01-03.html")).read_text()


def test_a_killed_task_is_requeued_and_the_result_is_complete(tmp_path, monkeypatch):
    generate_graph("g.csr", 0.3)
    expected = json.loads(get_stdout("delta-run", "g.csr", "--reps=20", "--pairs=4096", "--json"))
    shims = tmp_path / "shims"
    shims.mkdir()
    for name in ("delta-info", "delta-merge"):
        (shims / name).symlink_to(shutil.which(name))
    # Task 1 hangs the first time, to be killed.
    (shims / "delta-run").write_text(f"""#!/bin/sh
echo $SLURM_ARRAY_TASK_ID >> {tmp_path}/started
[ $SLURM_ARRAY_TASK_ID = 1 ] && mkdir {tmp_path}/hung 2>/dev/null && sleep 600
exec {shutil.which("delta-run")} "$@"
""")
    (shims / "delta-run").chmod(0o755)
    monkeypatch.setenv("PATH", f"{shims}:{os.environ['PATH']}")
    array = submit_graphs("g.csr").stdout.split("jobs ")[1].split()[1]
    wait_until((tmp_path / "hung").exists, "the task to start")
    subprocess.run(["scontrol", "requeue", f"{array}_1"], check=True)
    (result,) = wait_for_history()
    assert sorted((tmp_path / "started").read_text().split()) == ["0", "1", "1", "2"]
    assert all(result[key] == expected[key] for key in expected.keys() - {"graph", "resources"})


def test_a_new_part_in_a_symlinked_directory_is_converted():
    Path("graph").mkdir()
    Path("elsewhere").mkdir()
    Path("graph/day=1").symlink_to("../elsewhere")
    Path("elsewhere/part-0.txt").write_text("1 2\n2 3\n")
    submit_graphs("graph", "--date=2030-01-01")
    wait_for_history()
    Path("elsewhere/part-1.txt").write_text("3 1\n")
    submit_graphs("graph", "--date=2030-01-02")
    assert [line["graph"]["arcs"] for line in wait_for_history()] == [2, 3]


def test_later_jobs_go_to_the_cluster_that_took_the_first(tmp_path, monkeypatch):
    generate_graph("g.csr", 0.3)
    Path("shims").mkdir()
    Path("shims/sbatch").write_text('#!/bin/sh\necho "$@" >> calls\necho "77;b"\n')
    Path("shims/sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'shims'}:{os.environ['PATH']}")
    assert submit_graphs("g.csr", "--sbatch=--clusters=a,b").returncode == 0
    calls = [line.split() for line in Path("calls").read_text().splitlines()]
    clusters = [[flag for flag in call if flag.startswith("--clusters")][-1] for call in calls]
    assert clusters == ["--clusters=a,b", "--clusters=b", "--clusters=b"]
    assert all("--dependency=afterok:77" in call for call in calls[1:])


def test_tasks_divide_the_job_memory_limit(monkeypatch):
    generate_graph("g.csr", 0.3)
    script = "srun delta-run g.csr --json --quiet"
    get_stdout("sbatch", "--wait", "--ntasks=2", "--mem=300", "--output=tasks", f"--wrap={script}")
    tasks = map(json.loads, Path("tasks").read_text().splitlines())
    assert [task["resources"]["memory_cap_bytes"] for task in tasks] == [150 << 20] * 2

    monkeypatch.setenv("SLURM_MEM_PER_NODE", "50")
    monkeypatch.setenv("SLURM_STEP_TASKS_PER_NODE", "16")
    submit_graphs("g.csr", "--sbatch=-c 1 --mem-per-cpu=120")
    assert wait_for_history()[0]["resources"]["memory_cap_bytes"] == 120 << 20


def test_job_variables_are_not_inherited(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("edges.txt").write_text("1 2\n")
    Path("shims").mkdir()
    Path("shims/sbatch").write_text("#!/bin/sh\nprintenv > environment\necho 77\n")
    Path("shims/sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'shims'}:{os.environ['PATH']}")
    job_variables = {"SLURM_STEP_TASKS_PER_NODE", "SLURM_CPUS_ON_NODE", "SLURM_NODEID", "NSLOTS"}
    for name in [*job_variables, "SBATCH_ACCOUNT"]:
        monkeypatch.setenv(name, "16")
    assert submit_graphs("edges.txt").returncode == 0
    names = {line.partition("=")[0] for line in Path("environment").read_text().splitlines()}
    assert names.isdisjoint(job_variables)
    assert names >= {"SLURM_CONF", "SBATCH_ACCOUNT"}


def test_a_failed_merge_removes_only_corrupt_parts() -> None:
    def list_parts() -> list[Path]:
        return sorted(Path("delta-work").glob("*/parts/*/*.part"))

    generate_graph("g.csr", 0.3)
    history = Path("delta-work/history.jsonl")
    history.parent.mkdir()
    history.write_text("[]\n")
    submit_graphs("g.csr")
    assert wait_for_history() == [[]]
    parts = list_parts()
    assert len(parts) == 3

    history.write_text("")
    for part in parts[1:]:
        part.write_bytes(part.read_bytes()[:-100])
    submit_graphs("g.csr")
    assert wait_for_history() == []
    assert list_parts() == parts[:1]

    submit_graphs("g.csr", "--size-tolerance=0.5")
    assert [line["size_tolerance"] for line in wait_for_history()] == [0.5]
    assert read_logs().count("Finished already") == 3 + 1
