"""Forks repeatedly while another thread makes this process's first calls.

Its argument is the type of the source graph. It fails if a child hangs or fails, or if a call
imports a module at a moment when a fork could interrupt the import.
"""

import contextlib
import importlib
import os
import signal
import sys
import threading
import warnings
from typing import Any

import clusterability as c
import numpy as np
from clusterability._forking import LAZY_IMPORT_LOCK

SOURCES = [1, 2, 3, 3]
TARGETS = [2, 3, 1, 2]
MAX_CHILD_COUNT = 150


def make_graph(kind: str) -> Any:
    pairs = list(zip(SOURCES, TARGETS, strict=True))
    columns = {"source": SOURCES, "target": TARGETS}
    if kind == "file":
        np.savetxt("edges.txt", pairs, "%d")
        return "edges.txt"
    factories = {
        "builtins": lambda _: [(f"n{source}", f"n{target}") for source, target in pairs],
        "numpy": lambda numpy: numpy.array(pairs),
        "pandas": lambda pandas: pandas.DataFrame(columns, dtype=object),
        "pyarrow": lambda pyarrow: pyarrow.table(columns),
        "networkx": lambda networkx: networkx.DiGraph(pairs),
        "igraph": lambda igraph: igraph.Graph(pairs, directed=True),
        "scipy.sparse": lambda sparse: sparse.coo_array(([1] * 4, (SOURCES, TARGETS))),
    }
    return factories[kind](importlib.import_module(kind))


def call_api(source: Any) -> None:
    graph = c.Graph(source, directed=np.True_, threads=1)
    assert len(graph.edges(threads=1)) == len(SOURCES)
    assert len(c.test(graph, pairs=0, threads=1).densities) == graph.nodes
    with contextlib.suppress(TypeError):
        graph.write_edges(None)


def main() -> None:
    warnings.simplefilter("ignore")
    source = make_graph(sys.argv[1])
    unguarded_imports = []

    def record_import(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and not LAZY_IMPORT_LOCK._is_owned():
            unguarded_imports.append(arguments[0])

    # With the package's own modules loaded, the forks fall among the native calls.
    with LAZY_IMPORT_LOCK:
        importlib.import_module("clusterability._api")
        importlib.import_module("clusterability._objects")
    sys.addaudithook(record_import)

    # The caller keeps the GIL until it releases it itself, which is where a lock can be held.
    sys.setswitchinterval(10)
    go_reader, go_writer = os.pipe()
    children = []
    caller = threading.Thread(target=call_api, args=[source])
    caller.start()
    while caller.is_alive() and len(children) < MAX_CHILD_COUNT:
        child = os.fork()
        if child == 0:
            try:
                os.close(go_writer)
                os.read(go_reader, 1)
                signal.alarm(30)
                call_api(source)
                os._exit(0)
            finally:
                os._exit(1)
        children.append(child)
        os.sched_yield()
    caller.join()
    os.close(go_writer)
    statuses = [os.waitpid(child, 0)[1] for child in children]
    assert not any(statuses), statuses
    assert not unguarded_imports, unguarded_imports


if __name__ == "__main__":
    main()
