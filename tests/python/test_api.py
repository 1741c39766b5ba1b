import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import clusterability as c
import numpy as np
import pytest
from scipy import stats


def strip_volatile_fields(result):
    """Return `result` without its resource usage and file names."""
    result = result.to_dict() if isinstance(result, c.Result) else result
    if not isinstance(result, dict):
        return result
    dropped = {"resources", "name"} | ({"graph"} if isinstance(result.get("graph"), str) else set())
    return {
        key: strip_volatile_fields(value) for key, value in result.items() if key not in dropped
    }


@pytest.fixture
def graph():
    return c.generate(
        "sbm", "g.csr", nodes=12_000, p_in=0.1, p_out=0.0005, min_block=400, max_block=900, seed=3
    )


def test_every_function_matches_the_command_line(graph, run_program):
    flags = "--nodes 12000 --p-in 0.1 --p-out 0.0005 --min-block 400 --max-block 900"
    assert strip_volatile_fields(
        run_program(f"delta-gen sbm h.csr {flags} --seed 3")
    ) == strip_volatile_fields(graph.info)
    other = c.rewire(graph, "r.csr", swaps=2)
    model = c.estimate_classes(graph, sample_size=500, beta=0.7)
    Path("m.json").write_text(model.to_json())
    pairs = [
        (
            c.test("g.csr", 20, neighbors="out", seed=7),
            "delta-run g.csr --reps 20 --neighbors out --seed 7",
        ),
        (c.compare(graph, other, fraction=0.2), "delta-run g.csr --against r.csr --fraction 0.2"),
        (c.sample(graph, method="all"), "delta-sample g.csr --method all"),
        (other.info, "delta-gen rewire g.csr x.csr --swaps 2"),
        (model, "delta-estimate classes g.csr --sample-size 500 --beta 0.7"),
        (c.from_model(model, nodes=900).info, "delta-gen from-model m.json x.csr --nodes 900"),
        (c.from_model("m.json", plain=True).info, "delta-gen from-model m.json x.csr --plain"),
        (c.estimate_size(graph), "delta-estimate size g.csr"),
        (c.estimate_returns(graph, steps=5000), "delta-estimate returns g.csr --steps 5000"),
        (c.estimate_planarity(graph), "delta-estimate planarity g.csr"),
    ]
    for result, line in pairs:
        assert strip_volatile_fields(result) == strip_volatile_fields(run_program(line)), line


def test_delta_test_matches_scipy_on_the_densities(graph):
    result = c.test(graph, sample_size=12)
    expected = stats.ttest_1samp(result.densities, result.graph.density, alternative="greater")
    assert (result.delta_test.t, result.delta_test.p) == pytest.approx(tuple(expected), rel=1e-10)
    table = result.density_table()
    assert np.array_equal(
        table["density"], table["arcs"] / (table["neighbors"] * (table["neighbors"] - 1.0))
    )
    assert result.node_names.dtype == np.int64 and len(result.trials) == 1


def test_a_result_prints_shows_in_a_notebook_and_pickles(graph):
    result = c.test(graph, 5)
    assert "[possibly-clusterable]" in repr(result) and "verdict" in dir(result)
    assert result._repr_html_().startswith("<iframe sandbox") and "<svg" in result.to_html()
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict() and np.array_equal(copy.densities, result.densities)
    with pytest.raises(AttributeError):
        _ = result.verdikt


def test_a_saved_graph_pickles_as_its_path():
    saved = c.generate("caveman", "saved.csr")
    pickled = pickle.dumps(saved)
    assert len(pickled) < 1000 and pickle.loads(pickled).info.fingerprint == saved.info.fingerprint
    c.generate("caveman", "saved.csr", cliques=9)
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(pickled)
    for unsaved in (saved, c.generate("caveman")):
        with pytest.raises(TypeError, match="temporary or has been replaced"):
            pickle.dumps(unsaved)


def test_messages_name_keywords_and_preserve_quoted_text(graph):
    with pytest.raises(ValueError, match=r"^sample_size must"):
        c.test(graph, sample_size=0)
    with pytest.raises(MemoryError, match=r'; memory="\d+M" is sufficient'):
        c.test(graph, memory="2M")
    with pytest.warns(UserWarning, match=r"give undirected=True\.$"):
        c.Graph([(1, 2), (2, 3)])
    Path("rows.csv").write_text("a,b\nb,a\nb,c\nx --header y\n")
    with pytest.raises(ValueError, match='"x --header y"'):
        c.Graph("rows.csv")


def test_compare_accepts_a_previous_result(graph):
    previous = c.test(c.rewire(graph))
    Path("earlier.json").write_text(previous.to_json())
    results = [
        strip_volatile_fields(c.compare(graph, other))
        for other in (previous, previous.to_dict(), "earlier.json")
    ]
    assert results[0]["verdict"] == "more-clustered" and results == [results[0]] * 3


def test_ambiguous_input_emits_a_warning():
    Path("g.txt").write_text("who whom\na b\nb a\n")
    with pytest.warns(UserWarning, match="header"):
        assert c.convert("g.txt", "g.csr").nodes == 4
    assert c.test(c.convert(["g.txt"], "g.csr", header=True)).graph.nodes == 2


def test_errors_are_ordinary_exceptions_and_no_input_is_replaced(graph):
    Path("bad.txt").write_text("1 2\n3\n")
    cases = [
        (FileNotFoundError, "gone.txt", lambda: c.test("gone.txt")),
        (ValueError, "line 2", lambda: c.test("bad.txt")),
        (ValueError, "reps", lambda: c.test(graph, -1)),
        (ValueError, "neighbors", lambda: c.test(graph, neighbors="up")),
        (ValueError, "apply", lambda: c.test("g.csr", directed=False)),
        (ValueError, "unknown field", lambda: c.generate("er", edges=5)),
        (ValueError, "is an input", lambda: graph.write_edges("g.csr")),
        (ValueError, "is an input", lambda: c.sample("g.csr", "g.csr")),
        (ValueError, "not a .csr file", lambda: c.convert(np.array([[1, 2]]), "bad.txt")),
        (TypeError, "repz", lambda: c.test(graph, repz=5)),
        (TypeError, "alpha", lambda: c.test(graph, alpha="small")),
        (TypeError, "not int", lambda: c.test(5)),
        (MemoryError, "is sufficient", lambda: c.test(graph, memory="1M")),
    ]
    for error_type, expected_message, call in cases:
        with pytest.raises(error_type, match=expected_message):
            call()
    graph.verify()


def test_a_job_releases_the_gil_and_stops_on_sigint(graph):
    # The timer can fire only if the job releases the GIL. Uninterrupted, the job would take days.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        c.rewire(graph, "r.csr", swaps=2**31)
    assert os.listdir() == ["g.csr"]


def test_the_installed_programs_keep_their_exit_codes_and_their_cap(run_program):
    assert subprocess.run(["delta-run", "gone.csr"], check=False).returncode == 1
    assert subprocess.run(["delta-run", "--reps"], check=False).returncode == 2
    c.generate("web", "g.csr", nodes=400_000)
    with pytest.raises(RuntimeError, match="is sufficient") as error:
        run_program("delta-run g.csr --reps 200 --memory 8M")
    cap = int(re.findall(r"--memory (\d+)M", str(error.value))[0])
    peak = run_program(f"delta-run g.csr --reps 200 --memory {cap}M")["resources"][
        "peak_memory_bytes"
    ]
    assert sys.platform != "linux" or peak <= cap << 20


def test_the_stubs_match_the_native_module():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "clusterability._native"], check=True)


def test_the_manuals_examples_run(capsys):
    root, names = Path(__file__).parents[2], {}
    for page in (root / "README.md", root / "docs/python.md"):
        for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(example, names)
    assert {"possibly-clusterable", "more-clustered"} <= set(capsys.readouterr().out.split())
