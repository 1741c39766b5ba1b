//! Each model against its known moments. A count may be 4.5 standard errors from its mean.

use clusterability::Graph;
use clusterability::generate::{self, BlockModel, Caveman, Configuration, ErdosRenyi, Model, Web};

use crate::test_directory::{TestDirectory, create_job, get_number};

#[track_caller]
pub fn assert_binomial(count: usize, trials: f64, p: f64) {
    let standard_error = (trials * p * (1.0 - p)).sqrt();
    assert!(
        (count as f64 - trials * p).abs() <= 4.5 * standard_error,
        "{count} is far from {} ± {standard_error}",
        trials * p
    );
}

pub fn collect_arcs(graph: &Graph) -> Vec<(u32, u32)> {
    let map = graph.map().unwrap();
    (0..graph.nodes())
        .flat_map(|node| map.successors(node).unwrap().iter().map(move |&target| (node, target)))
        .collect()
}

fn collect_degrees(graph: &Graph) -> Vec<[usize; 2]> {
    let map = graph.map().unwrap();
    (0..graph.nodes())
        .map(|node| [map.successors(node), map.predecessors(node)].map(|list| list.unwrap().len()))
        .collect()
}

fn generate_verified_graph(model: impl Model) -> Graph {
    let graph = model.generate(None, 1, &create_job()).unwrap();
    graph.verify(&create_job()).unwrap();
    graph
}

#[test]
fn generates_binomial_erdos_renyi_counts() {
    for (nodes, p) in [(900_u64, 0.333), (60_000, 0.0001), (30, 0.0), (30, 1.0)] {
        let pairs = (nodes * (nodes - 1)) as f64;
        let graph = generate_verified_graph(ErdosRenyi { nodes, p, ..ErdosRenyi::default() });
        assert_eq!(u64::from(graph.nodes()), nodes);
        assert_binomial(graph.arcs() as usize, pairs, p);
        assert_binomial(
            (graph.info().reciprocity.unwrap_or(0.0) * graph.arcs() as f64 / 2.0).round() as usize,
            pairs / 2.0,
            p * p,
        );
        let (mean, variance) = ((nodes - 1) as f64 * p, (nodes - 1) as f64 * p * (1.0 - p));
        let sample_variance = collect_degrees(&graph)
            .iter()
            .map(|degree| (degree[1] as f64 - mean).powi(2))
            .sum::<f64>()
            / nodes as f64;
        assert!(
            (sample_variance - variance).abs()
                <= 4.5 * ((2.0 * variance * variance + variance) / nodes as f64).sqrt()
        );
        assert_binomial(
            generate_verified_graph(ErdosRenyi {
                nodes,
                p,
                undirected: true,
                mean_degree: None,
                ..Default::default()
            })
            .arcs() as usize
                / 2,
            pairs / 2.0,
            p,
        );
    }
}

#[test]
fn stores_blocks_as_classes() {
    let graph = generate_verified_graph(BlockModel { nodes: 1510, ..BlockModel::default() });
    let (map, mut sizes) = (graph.map().unwrap(), vec![0.0; graph.info().classes as usize]);
    (0..1510).for_each(|node| sizes[map.class(node).unwrap() as usize] += 1.0);
    assert!(sizes.iter().all(|size| (80.0..=120.0).contains(size)), "{sizes:?}");
    let (inner_pairs, arcs): (f64, _) =
        (sizes.iter().map(|size| size * (size - 1.0)).sum(), collect_arcs(&graph));
    let inner =
        arcs.iter().filter(|(a, b)| map.class(*a).unwrap() == map.class(*b).unwrap()).count();
    assert_binomial(inner, inner_pairs, 0.75);
    assert_binomial(arcs.len() - inner, 1510.0 * 1509.0 - inner_pairs, 0.3);
}

#[test]
fn generates_caveman_ring_of_cliques() {
    let paper = generate_verified_graph(Caveman::default()).info();
    assert_eq!(
        (paper.nodes, paper.arcs, paper.classes, paper.reciprocity),
        (7000, 140 * 50 * 49, 140, Some(1.0))
    );
    let [directed, undirected] = [false, true].map(|undirected| {
        collect_arcs(&generate_verified_graph(Caveman {
            cliques: 3,
            clique_size: 4,
            undirected,
            ..Default::default()
        }))
    });
    assert_eq!(directed[..5], [(0, 2), (0, 3), (0, 11), (1, 2), (1, 3)]);
    assert_eq!(directed, undirected);
}

#[test]
fn generates_independent_power_law_degrees() {
    for undirected in [false, true] {
        let degrees = collect_degrees(&generate_verified_graph(Configuration {
            nodes: 200_000,
            undirected,
            ..Configuration::default()
        }));
        for (direction, min_degree) in [0, 1]
            .into_iter()
            .flat_map(|direction| [2, 4, 10].map(|min_degree| (direction, min_degree)))
        {
            assert_binomial(
                degrees.iter().filter(|degree| degree[direction] >= min_degree).count(),
                2e5,
                libm::pow(min_degree as f64, -2.5),
            );
        }
        let both_count = degrees.iter().filter(|degree| degree[0] >= 2 && degree[1] >= 2).count();
        assert_binomial(both_count, 2e5, libm::exp2(if undirected { -2.5 } else { -5.0 }));
    }
}

#[test]
fn matches_configuration_stubs_uniformly() {
    // With every degree 4, an arc's endpoints are uniform and independent.
    let arcs = collect_arcs(&generate_verified_graph(Configuration {
        nodes: 64_000,
        exponent: 1e9,
        min_degree: 4,
        correlated: true,
        undirected: false,
        ..Default::default()
    }));
    for cell in [|a: u32| a % 4, |a: u32| a / 16_000] {
        for (from, to) in (0..4).flat_map(|from| (0..4).map(move |to| (from, to))) {
            assert_binomial(
                arcs.iter().filter(|&&(a, b)| (cell(a), cell(b)) == (from, to)).count(),
                256_000.0,
                1.0 / 16.0,
            );
        }
    }
}

#[test]
fn generates_web_graph_with_mean_links_and_hubs() {
    let info =
        generate_verified_graph(Web { nodes: 100_000, links: 19.0, ..Default::default() }).info();
    let mean_link_count =
        (info.arcs + info.self_loops_dropped + info.duplicates_dropped) as f64 / 1e5;
    // A fraction 0.55 × 0.25 of links is reciprocated, and a log-normal with σ = 0.9 has a relative
    // standard deviation of 1.12.
    assert!(
        (mean_link_count / (19.0 * 1.1375) - 1.0).abs() < 4.5 * 1.12 / 1e5_f64.sqrt(),
        "{mean_link_count}"
    );
    assert!(info.max_in_degree > 10_000 && info.isolated_nodes == 0);
}

#[test]
fn preserves_nodes_and_removes_communities_when_rewiring() {
    let directory = TestDirectory::new();
    for flags in ["", "--undirected"] {
        directory.assert_succeeds(&format!("delta-gen sbm g.txt --force --nodes 3000 --p-in 0.1 --p-out 0.001 && sed -i '2,$s/^1/x1/' g.txt && echo 'x1 a\nlone b' > n.txt && delta-convert g.txt g.csr --nodes n.txt {flags}"));
        directory.assert_succeeds("delta-gen rewire g.csr r.csr && delta-info r.csr --verify");
        let [before, after] =
            ["g.csr", "r.csr"].map(|name| Graph::open(directory.get_path(name)).unwrap());
        assert_eq!(collect_degrees(&before), collect_degrees(&after));
        assert_eq!(
            directory.assert_succeeds("delta-info g.csr --node-list -"),
            directory.assert_succeeds("delta-info r.csr --node-list -")
        );
        let ratio = |name| {
            get_number(
                &directory.run_json(&format!("delta-run {name} --fraction 1")),
                "/degree_corrected/ratio",
            )
        };
        assert!(ratio("g.csr") > 4.0 && ratio("r.csr") < 1.3);
    }
    directory.assert_fails(
        "delta-gen er big.csr --nodes 2000 >/dev/null; delta-gen rewire big.csr r.csr --memory 24M",
        1,
        "every arc in memory; --memory",
    );
}

#[test]
fn rewires_in_groups_deterministically_preserving_degrees() {
    let directory = TestDirectory::new();
    for flags in ["", "--undirected"] {
        directory.assert_succeeds(&format!(
            "delta-gen web g.txt --nodes 30000 && delta-convert g.txt g.csr {flags}"
        ));
        directory.assert_succeeds(
            "delta-gen rewire g.csr a.csr --threads 1 && delta-gen rewire g.csr b.csr --threads 5",
        );
        assert!(directory.read_bytes("a.csr") == directory.read_bytes("b.csr"));
        let [before, after] =
            ["g.csr", "a.csr"].map(|name| Graph::open(directory.get_path(name)).unwrap());
        assert_eq!(collect_degrees(&before), collect_degrees(&after));
        assert_eq!(directory.run_json("delta-run a.csr")["strength"], "none");
    }
}

#[test]
fn rewires_to_uniformly_random_matching() {
    let (directory, job) = (TestDirectory::new(), create_job());
    directory
        .write_file("g.txt", "0 1\n2 3\n")
        .assert_succeeds("delta-convert g.txt g.csr --undirected");
    let graph = Graph::open(directory.get_path("g.csr")).unwrap();
    let partners =
        Vec::from_iter((0..600).map(|seed| {
            collect_arcs(&generate::rewire(&graph, None, 10, seed, &job).unwrap())[0].1
        }));
    (1..4).for_each(|partner| {
        assert_binomial(
            partners.iter().filter(|&&actual| actual == partner).count(),
            600.0,
            1.0 / 3.0,
        )
    });
}

#[test]
fn generates_same_file_for_any_threads_and_memory_cap() {
    let directory = TestDirectory::new();
    for model in ["er --nodes 1500", "cm --nodes 200000", "sbm --nodes 1500", "web --nodes 100000"]
    {
        directory.assert_succeeds(&format!("delta-gen {model} a.csr --threads 1 && delta-gen {model} b.csr --threads 5 --memory 32M && delta-gen {model} c.csr --seed 2"));
        assert!(
            directory.read_bytes("a.csr") == directory.read_bytes("b.csr")
                && directory.read_bytes("a.csr") != directory.read_bytes("c.csr"),
            "{model}"
        );
    }
    directory.assert_fails(
        "delta-gen er g.csr --nodes 3000000000 --p 1e-9 --memory 64M",
        1,
        "is sufficient",
    );
    directory.assert_fails("delta-gen er g.csr --p 2", 2, "--p");
}
