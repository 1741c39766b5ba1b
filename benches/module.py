"""Times one feature through the Python package, as library.rs does through the Rust library."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import clusterability as c
import numpy as np


def main(feature: str, size: str) -> None:
    node_count = int(size)
    graph = "graph.csr"
    out = "out.csr"
    name, _, argument = feature.partition(" ")
    parameter: Any = np.load(argument) if argument.endswith(".npy") else argument
    features: dict[str, Callable[[], object]] = {
        "convert": lambda: c.convert(parameter, out),
        "default": lambda: c.test(graph),
        "history": lambda: c.test(graph, history="history.jsonl"),
        "test": lambda: c.test(graph, 500),
        "densities": lambda: c.test(graph, 500).density_table(),
        "report": lambda: c.test(graph, 500).to_html(),
        "against": lambda: c.compare(graph, graph, 500),
        "cluster": lambda: c.cluster(graph, resolution=1).table(),
        "labels": lambda: c.score_labels(graph, "communities.csv"),
        "verify": lambda: c.Graph(graph).verify(),
        "edges": lambda: c.Graph(graph).write_edges("out.csv"),
        "sample": lambda: c.sample(graph, out, method=parameter),
        "classes": lambda: c.estimate_classes(graph, exact=bool(parameter)),
        "size": lambda: c.estimate_size(graph),
        "returns": lambda: c.estimate_returns(graph),
        "planarity": lambda: c.estimate_planarity(graph),
        "er": lambda: c.generate("er", out, nodes=node_count, mean_degree=16),
        "cm": lambda: c.generate("cm", out, nodes=node_count, min_degree=10),
        "caveman": lambda: c.generate("caveman", out, cliques=node_count // 20, clique_size=20),
        "sbm": lambda: c.generate("sbm", out, nodes=node_count, p_in=0.1, p_out=6 / node_count),
        "web": lambda: c.generate("web", out, nodes=node_count),
        "from-model": lambda: c.from_model("model.json", out),
        "rewire": lambda: c.rewire(graph, out, swaps=1),
    }
    start = time.perf_counter()
    features[name]()
    print(json.dumps({"run": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
