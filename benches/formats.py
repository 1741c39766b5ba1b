"""Writes "source target" lines in another format: `formats.py FORMAT OUT FROM.txt`."""

import sys
from pathlib import Path
from typing import BinaryIO

import polars as pl

# Each format's file extension.
EXTENSIONS = {
    "metis": "graph",
    "dimacs": "max",
    "pajek": "net",
    "gml": "gml",
    "graphml": "graphml",
    "sif": "sif",
    "adjlist": "adjlist",
}


def write_lines(out: BinaryIO, rows: pl.DataFrame, template: str, *columns: str) -> None:
    text = rows.select(pl.format(template, *columns))
    text.write_csv(out, include_header=False, quote_style="never")


def make_adjacency_lists(edges: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """Each node with its targets as one string."""
    joined = edges.group_by("a").agg(pl.col("b").sort().cast(pl.String).str.join(" "))
    return nodes.join(joined, on="a", how="left").fill_null("").sort("a")


def write_graph(format_name: str, edges: pl.DataFrame, out: BinaryIO) -> None:
    node_count = max(edges.max().row(0))
    nodes = pl.DataFrame({"a": range(1, node_count + 1)})
    match format_name:
        case "metis":
            symmetric = pl.concat([edges, edges.select(a="b", b="a")]).unique()
            out.write(f"{node_count} {len(symmetric) // 2}\n".encode())
            write_lines(out, make_adjacency_lists(symmetric, nodes), "{}", "b")
        case "dimacs":
            out.write(f"p max {node_count} {len(edges)}\nn 1 s\nn 2 t\n".encode())
            write_lines(out, edges, "a {} {} 1", "a", "b")
        case "pajek":
            out.write(f"*Vertices {node_count}\n".encode())
            write_lines(out, nodes, '{} "v{}"', "a", "a")
            out.write(b"*Arcs\n")
            write_lines(out, edges, "{} {}", "a", "b")
        case "gml":
            out.write(b"graph [\n  directed 1\n")
            write_lines(out, nodes, "  node [\n    id {}\n  ]", "a")
            write_lines(out, edges, "  edge [\n    source {}\n    target {}\n  ]", "a", "b")
            out.write(b"]\n")
        case "graphml":
            out.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
            out.write(b'<graph edgedefault="directed">\n')
            write_lines(out, nodes, '  <node id="n{}"/>', "a")
            write_lines(out, edges, '  <edge source="n{}" target="n{}"/>', "a", "b")
            out.write(b"</graph>\n</graphml>\n")
        case "sif":
            write_lines(out, edges, "{}\tpp\t{}", "a", "b")
        case _:
            write_lines(out, make_adjacency_lists(edges, nodes), "{} {}", "a", "b")


if __name__ == "__main__":
    format_name, path, source = sys.argv[1:]
    zero_based_edges = pl.read_csv(source, separator=" ", has_header=False, new_columns=["a", "b"])
    with Path(path).open("wb") as file:
        write_graph(format_name, zero_based_edges + 1, file)
