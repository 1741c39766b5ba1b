"""Time the programs and their peers, and print medians, ratios and peak memory.

Needs the delta-* programs on the PATH, and `pip install -r benches/requirements.txt`.
"""

import argparse
import math
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import features
import formats
from measure import (
    Command,
    Measurement,
    make_script_command,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
)


class Bench:
    def __init__(self, work_directory: Path, rounds: int, files: list[Path]) -> None:
        self.work_directory, self.rounds, self.files = work_directory, rounds, files
        self.graph = work_directory / "graph.csr"
        work_directory.mkdir(parents=True, exist_ok=True)

    def make_edge_list(self, kind: str, model: str = "") -> Path:
        """An edge list of a generated graph, in the dialect `kind`. The file is cached."""
        path = self.work_directory / f"{kind}{model.replace(' ', '')}.txt"
        if not path.exists():
            generated = self.work_directory / "drawn.csv"
            if model:
                measure_command(["delta-gen", *model.split(), generated, "--quiet"])
            measure_command(
                make_script_command("inputs.py", kind, path, *[generated] * bool(model))
            )
        return path

    def make_convert_command(self, source: Path, *flags: str) -> Command:
        return ["delta-convert", source, self.graph, *flags, "--json", "--quiet"]

    def make_run_command(self, *flags: object) -> Command:
        return ["delta-run", self.graph, *flags, "--json", "--quiet"]

    def compare_with_peer(
        self, file: Path, neighbors: str = "all", **extra_commands: Command
    ) -> dict[str, Measurement]:
        commands = {
            "convert": self.make_convert_command(file),
            "reps": self.make_run_command("--reps=500", "--neighbors", neighbors),
        }
        measurements = measure_interleaved(
            {
                "peer": make_script_command("peer.py", "delta", file, neighbors),
                **commands,
                **extra_commands,
            },
            self.rounds,
        )
        census = measure_command(
            self.make_run_command("--fraction=1", "--neighbors", neighbors)
        ).json["mean_local_density"]
        if not math.isclose(census, measurements["peer"].json["mean_local_density"], rel_tol=1e-3):
            raise SystemExit(f"{file}: the peer's mean local density is not ours, {census}")
        return measurements

    def main(self) -> None:
        """Conversion and runs against the peer, on the given files or on a `web` graph."""
        for file in self.files or [
            self.make_edge_list("plain", "web"),
            self.make_edge_list("shuffled", "web"),
        ]:
            measurements = self.compare_with_peer(
                file,
                one=self.make_run_command(),
                single_thread=self.make_run_command("--reps=500", "--threads=1"),
                convert_single_thread=self.make_convert_command(file, "--threads=1"),
                portable=["env", "CLUSTERABILITY_PORTABLE=1", *self.make_run_command("--reps=500")],
                capped_convert=self.make_convert_command(file, "--memory=64M"),
                capped=self.make_run_command("--reps=500", "--memory=64M"),
            )
            peer, convert, reps = (
                measurements["peer"],
                measurements["convert"],
                measurements["reps"],
            )
            load, run = peer.json["load"], peer.json["run"]
            total = Measurement(
                convert.seconds + reps.seconds, max(convert.mebibytes, reps.mebibytes), {}
            )
            print_header(file.name, "Ours", "Peer", "Speed-up")
            for name, measurement, peer_seconds in [
                ("Convert", convert, load),
                ("500 reps", reps, run),
                ("500 reps, no AVX", measurements["portable"], run),
                ("One rep", measurements["one"], run),
                ("Both steps", total, load + run),
            ]:
                print_row(
                    name,
                    measurement,
                    f"{peer_seconds:.3g} s",
                    f"{peer_seconds / measurement.seconds:.1f}",
                )
            print_row(
                "Both steps, with the peer's start-up",
                total,
                peer,
                f"{peer.seconds / total.seconds:.1f}",
            )
            for name, measurement, baseline in [
                ("Convert in 64M", measurements["capped_convert"], convert),
                ("500 reps in 64M", measurements["capped"], reps),
                ("500 reps, one thread", measurements["single_thread"], reps),
            ]:
                print_row(
                    name,
                    measurement,
                    "",
                    f"{measurement.seconds / baseline.seconds:.1f} times the baseline",
                )
            print_header(
                "Step", "Serial", "One thread", "Fraction", "Projected on 16 cores", "On 64"
            )
            for name, baseline, single_thread in [
                ("Convert", convert, measurements["convert_single_thread"]),
                ("500 reps", reps, measurements["single_thread"]),
            ]:
                serial = baseline.json["resources"]["serial_seconds"]
                serial_fraction = serial / single_thread.seconds
                speed_ups = [
                    f"{1 / (serial_fraction + (1 - serial_fraction) / cores):.1f}"
                    for cores in (16, 64)
                ]
                print_row(
                    name,
                    f"{serial:.2g} s",
                    f"{single_thread.seconds:.3g} s",
                    f"{serial_fraction:.1%}",
                    *speed_ups,
                )

    def hidden(self) -> None:
        """What the hidden-link test adds to a default run, on given files and a random graph."""
        random = ["delta-gen", "er", self.graph, "--nodes=1791489", "--mean-degree=16", "--quiet"]
        setup_commands = {file.name: self.make_convert_command(file) for file in self.files} | {
            "Random": random
        }
        print_header("Graph", "With", "Without", "Added", "Visits")
        for name, setup_command in setup_commands.items():
            measure_command(setup_command)
            commands = {
                "with": self.make_run_command(),
                "without": self.make_run_command("--pairs=0"),
            }
            baseline, without = measure_interleaved(commands, self.rounds).values()
            added = f"{baseline.seconds - without.seconds:.2g} s"
            print_row(name, baseline, without, added, baseline.json["hidden_links"]["visits"])

    def growth(self) -> None:
        """How time grows with the number of linked hubs, and with the size of a rewired graph."""
        print_header("Work", "Small", "Large", "Times as long")
        hubs = [
            self.make_convert_command(self.make_edge_list(f"{count}-hubs"))
            for count in (1000, 8000)
        ]
        webs = [["delta-gen", "web", self.graph, f"--nodes={1_791_489 * n}", "-q"] for n in (1, 10)]
        rewire = [
            "delta-gen",
            "rewire",
            self.graph,
            self.work_directory / "out.csr",
            "--swaps=1",
            "--quiet",
        ]
        cases: list[tuple[str, Sequence[Command], Command]] = [
            ("500 reps, 1,000 and 8,000 hubs", hubs, self.make_run_command("--reps=500")),
            ("`rewire --swaps 1`, 1.8M and 18M nodes", webs, rewire),
        ]
        for name, setup_commands, command in cases:
            measurements = []
            for setup_command in setup_commands:
                measure_command(setup_command)
                measurements.append(measure_interleaved({name: command}, self.rounds)[name])
            print_row(
                name, *measurements, f"{measurements[1].seconds / measurements[0].seconds:.1f}"
            )

    def huge(self) -> None:
        """Runs under small caps on the given .csr files, which should be far larger than those."""
        print_header("File", "Flags", "Time and peak", "Read")
        for file in self.files:
            for flags in [
                "--sample-size 2000 --memory 64M",
                "--memory 256M",
                "--pairs 0 --memory 2G",
                "--reps 500 --memory 2G",
            ]:
                command = ["delta-run", file, *flags.split(), "--json", "--quiet"]
                measurement = measure_interleaved({flags: command}, self.rounds)[flags]
                read = measurement.json["resources"]["bytes_read"]
                print_row(file.name, f"`{flags}`", measurement, f"{read / 1e9:.1f} GB")

    def scale(self) -> None:
        """Each given file with and without a cap of 512M. The peer is not run."""
        print_header("File", "Convert", "in 512M", "500 reps", "in 512M")
        for file in self.files:
            commands = [
                self.make_convert_command(file),
                self.make_convert_command(file, "--memory=512M"),
                self.make_run_command("--reps=500"),
                self.make_run_command("--reps=500", "--memory=512M"),
            ]
            print_row(
                file.name,
                *measure_interleaved(
                    {str(index): command for index, command in enumerate(commands)}, self.rounds
                ).values(),
            )

    def shapes(self) -> None:
        """Other shapes of graph against the peer."""
        web = self.make_edge_list("plain", "web --seed 7")
        cases = [
            ("`web`", web, "all"),
            ("`web`, `--neighbors out`", web, "out"),
            ("Dense: 7,000 nodes, p = 1/3", self.make_edge_list("plain", "er"), "all"),
            (
                "Caveman: 250,000 nodes",
                self.make_edge_list("plain", "caveman --cliques 5000"),
                "all",
            ),
            ("Road-like: 2M nodes", self.make_edge_list("road"), "all"),
            ("Giant hubs: 1M nodes", self.make_edge_list("hubs"), "all"),
            ("R-MAT: scale 19", self.make_edge_list("rmat"), "all"),
            (
                "Tiny: 300 nodes",
                self.make_edge_list("plain", "sbm --nodes 300 --p-out 0.01"),
                "all",
            ),
        ]
        print_header(
            "Shape", "Convert", "Peer's load", "500 reps", "Peer's run", "Speed-up of both"
        )
        for name, file, neighbors in cases:
            peer, convert, reps = self.compare_with_peer(file, neighbors).values()
            load, run = peer.json["load"], peer.json["run"]
            print_row(
                name,
                convert,
                f"{load:.3g} s",
                reps,
                f"{run:.3g} s",
                f"{(load + run) / (convert.seconds + reps.seconds):.1f}",
            )

    def cold(self) -> None:
        """The main job with its input dropped from the page cache."""
        print_header("Cold cache", "Ours", "Peer")
        for file in self.files or [self.make_edge_list("plain", "web")]:

            def with_cold_cache(path: Path, command: Command) -> Command:
                drop = 'dd if="$0" iflag=nocache count=0 status=none && exec "$@"'
                return ["sh", "-c", drop, path, *command]

            os.sync()
            commands = {
                "convert": with_cold_cache(file, self.make_convert_command(file)),
                "reps": with_cold_cache(self.graph, self.make_run_command("--reps=500")),
                "one": with_cold_cache(self.graph, self.make_run_command()),
            }
            measurements = measure_interleaved(
                {
                    **commands,
                    "peer": with_cold_cache(file, make_script_command("peer.py", "delta", file)),
                },
                self.rounds,
            )
            print_row(f"Convert {file.name}", measurements["convert"], "")
            print_row("500 reps", measurements["reps"], "")
            print_row("One rep", measurements["one"], "")
            print_row("Load and run, with start-up", "", measurements["peer"])

    def dialects(self) -> None:
        """Ten million lines in each dialect."""
        model = "web --nodes 640000"
        kinds = [
            "plain",
            "csv",
            "crlf",
            "quoted",
            "columns",
            "sparse",
            "hashes",
            "names",
            "parquet",
        ]
        files = {kind: self.make_edge_list(kind, model) for kind in kinds}
        peers = {"names": make_script_command("peer.py", "names", files["names"])}
        for program, extension in [("gzip", "gz"), ("zstd", "zst"), ("bzip2", "bz2"), ("xz", "xz")]:
            if shutil.which(program):
                files[program] = Path(f"{files['plain']}.{extension}")
                if not files[program].exists():
                    measure_command(
                        [program, "-k", "-q", *["-2"] * (program == "xz"), files["plain"]]
                    )
                peers[program] = [program, "-dc", files[program]]
        # The first conversion after the peers is slow, which would bias every ratio to it.
        commands = {"warm-up": self.make_convert_command(files["plain"])}
        commands |= {kind: self.make_convert_command(file) for kind, file in files.items()}
        measurements = measure_interleaved(
            commands | {f"peer {kind}": command for kind, command in peers.items()}, self.rounds
        )
        per_byte = {
            kind: measurements[kind].seconds / file.stat().st_size for kind, file in files.items()
        }
        print_header(
            "Dialect", "Convert", "Time per byte, over plain", "polars, or decompressing alone"
        )
        for kind in files:
            peer = measurements.get(f"peer {kind}")
            relative = f"{per_byte[kind] / per_byte['plain']:.2f}" if kind in kinds[:-1] else ""
            print_row(
                kind,
                measurements[kind],
                relative,
                f"{peer.json.get('load', peer.seconds):.3g} s" if peer else "",
            )

    def filters(self) -> None:
        """--where on ten million lines, with conditions that keep nearly all rows or half."""
        file = self.make_edge_list("columns", "web --nodes 640000")
        conditions = ["3>0", "3>6", "4>=2023-11-15", "3!=heavy"]
        commands = {
            "warm-up": self.make_convert_command(file),
            "none": self.make_convert_command(file),
        }
        commands |= {
            where: self.make_convert_command(file, f"--where={where}") for where in conditions
        }
        measurements = measure_interleaved(commands, self.rounds)
        print_header("Condition", "Convert", "Over none")
        for where in ["none", *conditions]:
            print_row(
                where,
                measurements[where],
                f"{measurements[where].seconds / measurements['none'].seconds:.2f}",
            )

    def formats(self) -> None:
        """Each graph format against igraph's or NetworKit's reader: ten million edges, or FILE."""
        edges = self.files[0] if self.files else self.make_edge_list("plain", "web --nodes 640000")
        print_header("Format", "Convert", "Under 128M", "Peer, reading alone", "Times as fast")
        for kind, extension in formats.EXTENSIONS.items():
            file = self.work_directory / f"{edges.stem}.{extension}"
            if not file.exists():
                measure_command(make_script_command("formats.py", kind, file, edges))
            commands = {
                "free": self.make_convert_command(file),
                "capped": self.make_convert_command(file, "--memory=128M"),
            }
            measurements = measure_interleaved(commands, self.rounds)
            # Once, since some of these readers take a minute.
            peer = measure_command(make_script_command("peer.py", "reader", kind, file)).json.get(
                "load"
            )
            peer_cells = (
                [f"{peer:.3g} s", f"{peer / measurements['free'].seconds:.1f}"]
                if peer
                else ["", ""]
            )
            print_row(kind, measurements["free"], measurements["capped"], *peer_cells)

    def features(self) -> None:
        """Every feature through each interface. Needs cargo, and the Python package installed."""
        features.print_table(self.work_directory, self.rounds)

    def extremes(self) -> None:
        """The programs' features on graphs of extreme shapes."""
        shapes = ["star", "tree", "lattice", "lollipop", "hubs", "rmat"]
        files = {shape: self.make_edge_list(shape) for shape in shapes}
        os.chdir(self.work_directory)
        features.print_shape_table(files, self.rounds)

    def libraries(self) -> None:
        """NetworKit's and igraph's undirected clustering coefficient."""
        print_header("Library", "Load", "Every node's coefficient", "Peak")
        for file in self.files or [self.make_edge_list("plain", "web")]:
            for name, measurement in measure_interleaved(
                {
                    name: make_script_command("peer.py", name, file)
                    for name in ("networkit", "igraph")
                },
                self.rounds,
            ).items():
                print_row(
                    name,
                    f"{measurement.json['load']:.3g} s",
                    f"{measurement.json['run']:.3g} s",
                    f"{measurement.mebibytes:.0f} MiB",
                )

    def communities(self) -> None:
        """Plain modularity, check and output included, against NetworKit's PLM without loading."""
        cluster: Command = [
            "delta-cluster",
            self.graph,
            self.work_directory / "out.csv",
            "--resolution=1",
            "--json",
            "--quiet",
        ]
        print_header(
            "Undirected", "Ours", "in 128M", "PLM", "Speed-up", "Modularity", "PLM's", "Held out"
        )
        for file in self.files or [self.make_edge_list("plain", "web")]:
            measure_command(self.make_convert_command(file, "--undirected"))
            commands: dict[str, Command] = {
                "ours": cluster,
                "capped": [*cluster, "--memory=128M"],
                "peer": make_script_command("peer.py", "communities", file),
            }
            uncapped, capped, peer = measure_interleaved(commands, self.rounds).values()
            print_row(
                file.name,
                uncapped,
                capped,
                f"{peer.json['run']:.3g} s, {peer.mebibytes:.0f} MiB",
                f"{peer.json['run'] / uncapped.seconds:.1f}",
                f"{uncapped.json['modularity']:.4f}",
                f"{peer.json['modularity']:.4f}",
                f"{uncapped.json['held_out_modularity']:.4f}",
            )

    def levels(self) -> None:
        """A default delta-cluster, with both levels and all checks, against plain modularity."""
        cluster: Command = ["delta-cluster", self.graph, self.work_directory / "out.csv", "--json"]
        print_header("Directed", "Both levels", "in 192M", "`--resolution 1`", "Ratio")
        for file in self.files or [self.make_edge_list("plain", "web")]:
            measure_command(self.make_convert_command(file))
            commands: dict[str, Command] = {
                "both": cluster,
                "capped": [*cluster, "--memory=192M"],
                "modularity": [*cluster, "--resolution=1"],
            }
            both, capped, modularity = measure_interleaved(commands, self.rounds).values()
            ratio = both.seconds / modularity.seconds
            print_row(file.name, both, capped, modularity, f"{ratio:.1f}")

    def generators(self) -> None:
        """delta-gen against the nearest generators of NetworKit and igraph, writing included."""
        source = self.make_edge_list("plain", "web --nodes 100000")
        measure_command(self.make_convert_command(source))
        models: dict[str, Command] = {
            "er": [],
            "sbm": [],
            "cm": ["--nodes=1000000", "--exponent=2.5", "--min-degree=4"],
            "caveman": ["--cliques=5000"],
            "web": [],
            "rewire": [self.graph],
        }
        print_header("Model", "Ours", "NetworKit", "igraph", "Speed-up")
        for model, flags in models.items():
            input_paths = [source] * (model == "rewire")
            peers = {
                name: make_script_command(
                    "peer.py",
                    "generator",
                    name,
                    model,
                    self.work_directory / "out.txt",
                    *input_paths,
                )
                for name in ("networkit", "igraph")
            }
            measurement, *peer_measurements = measure_interleaved(
                {
                    "ours": ["delta-gen", model, *flags, self.work_directory / "out.csr", "-q"],
                    **peers,
                },
                self.rounds,
            ).values()
            seconds = [measurement.json.get("load", math.inf) for measurement in peer_measurements]
            print_row(
                f"`{model}`",
                measurement,
                *[
                    f"{peer_seconds:.3g} s" if peer_seconds < math.inf else "none"
                    for peer_seconds in seconds
                ],
                f"{min(seconds) / measurement.seconds:.1f}",
            )

    def samplers(self) -> None:
        """delta-sample against Little Ball of Fur, which must be installed too."""
        source = self.make_edge_list("plain", "web --nodes 100000")
        measure_command(self.make_convert_command(source, "--undirected"))
        features.build_library()
        os.chdir(self.work_directory)
        print_header(
            "Method", "Draw", "Its sampling", "Speed-up", "Whole job", "Its loading too", "Speed-up"
        )
        for method in features.METHODS:
            flags = ["out.csr", "--method", method, "--undirected", "--json", "--quiet"]
            commands: dict[str, Command] = {
                "draw": [features.LIBRARY, f"draw {method}", 0],
                "text": ["delta-sample", source, *flags],
                "peer": make_script_command("peer.py", "sampler", method, source),
            }
            draw, text, peer = measure_interleaved(commands, self.rounds).values()
            pairs = [
                (draw.json["run"], peer.json["run"]),
                (text.seconds, peer.json["load"] + peer.json["run"]),
            ]
            cells = [
                (
                    f"{our_seconds:.2g} s",
                    f"{peer_seconds:.2g} s",
                    f"{peer_seconds / our_seconds:.0f}",
                )
                for our_seconds, peer_seconds in pairs
            ]
            print_row(method, *cells[0], *cells[1])


SUITES = [
    "main",
    "hidden",
    "growth",
    "huge",
    "scale",
    "shapes",
    "cold",
    "dialects",
    "filters",
    "formats",
    "features",
    "extremes",
    "libraries",
    "communities",
    "levels",
    "generators",
    "samplers",
]

if __name__ == "__main__":
    suite_help = "\n".join(f"  {suite:12}{getattr(Bench, suite).__doc__}" for suite in SUITES)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"suites:\n{suite_help}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("files", nargs="*", type=Path, help='"source target" lines, ids from 0')
    parser.add_argument(
        "--work", type=Path, default=Path("target/bench"), help="a directory on disk"
    )
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    getattr(Bench(args.work.resolve(), args.rounds, args.files), args.suite)()
