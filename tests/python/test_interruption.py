"""Forking and Ctrl-C while a call is in progress."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import clusterability as c
import pytest

# A thread is blocked inside the import of a module while the main one forks.
FORK_DURING_IMPORT = """
import os, signal, sys, threading, time
import numpy as np
import clusterability as c

importing = threading.Event()

class Slow:
    def find_spec(self, name, path, target=None):
        from importlib.machinery import PathFinder
        if name != sys.argv[1]:
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (importing.set(), time.sleep(0.5), execute(module))
        return spec

def call():
    return c.Graph(np.array([[1, 2], [2, 3]])).arcs

sys.meta_path.insert(0, Slow())
threading.Thread(target=call).start()
assert importing.wait(60)
if os.fork() == 0:
    signal.alarm(30)
    os._exit(0 if call() == 2 else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) != 0)
"""


@pytest.mark.parametrize("module", ["clusterability._api", "clusterability._objects"])
def test_a_child_forked_during_a_lazy_import_works(module):
    subprocess.run([sys.executable, "-c", FORK_DURING_IMPORT, module], check=True)


@pytest.mark.parametrize(
    "kind", ["file", "builtins", "numpy", "pandas", "pyarrow", "networkx", "igraph", "scipy.sparse"]
)
def test_children_forked_during_the_first_calls_work(kind):
    script = Path(__file__).with_name("forking_script.py")
    subprocess.run([sys.executable, script, kind], check=True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_children_forked_while_other_threads_convert_work():
    with open("edges.txt", "w") as file:
        file.write("1 2\n2 1\n")
    done = threading.Event()

    def convert_until_done(path):
        while not done.is_set():
            c.convert("edges.txt", path, threads=1)

    threads = [threading.Thread(target=convert_until_done, args=[f"{i}.csr"]) for i in range(3)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(200):
            child = os.fork()
            if child == 0:
                try:
                    signal.alarm(30)
                    os._exit(int(c.convert("edges.txt", "child.csr", threads=1).arcs != 2))
                finally:
                    os._exit(1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()


def test_ctrl_c_stops_the_reading_of_a_model():
    os.mkfifo("model.json")

    def write_until_closed():
        with open("model.json", "wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
            pipe.write(b'{"probabilities": [')
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                pipe.write(b'{"from": "a", "to": "a", "p": 0},' * 100)

    writer = threading.Thread(target=write_until_closed)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        c.from_model("model.json", memory="64M")
    writer.join()


def test_a_graph_that_is_overwritten_raises_an_error():
    graph = c.generate("caveman", "g.csr")
    os.truncate("g.csr", 0)
    for call in (c.test, c.sample, c.estimate_size):
        with pytest.raises(ValueError, match="was truncated while it was being read"):
            call(graph)
