//! Times one feature through the Rust library, for `bench.py features`.
//!
//! Its arguments are the feature and the node count, and it runs in that suite's directory.

use std::path::Path;
use std::time::Instant;

use clusterability::delta::{self, Against, Finding, Shard};
use clusterability::generate::{self, Model};
use clusterability::history::{self, History};
use clusterability::{
    ConvertOptions, Graph, Job, Limits, Result, cluster, estimate, report, sample,
};

fn run_feature(feature: &str, node_count: u64) -> Result<()> {
    let job = &Job::new(&Limits::default())?;
    let graph = &Graph::open("graph.csr")?;
    let output_path = Some(Path::new("out.csr"));
    let test_options = &delta::Options { reps: 500, ..Default::default() };
    let estimate_options =
        &estimate::Options { exact: feature.ends_with("exact"), ..Default::default() };
    let generate = |model: &dyn Model| model.generate(output_path, 1, job).map(drop);
    match feature.split_once(' ').unwrap_or((feature, "")) {
        ("convert", file) => {
            clusterability::convert(&[file], "out.csr", &ConvertOptions::default(), job).map(drop)
        }
        ("default", _) => delta::test(graph, &delta::Options::default(), job).map(drop),
        ("history", _) => {
            let outcome = delta::test(graph, &history::default_options(), job)?;
            History::new("history.jsonl")
                .record(Finding::Outcome(outcome), Some(graph), job)
                .map(drop)
        }
        ("test", _) => delta::test(graph, test_options, job).map(drop),
        ("densities", _) => report::write_densities(
            "densities.csv",
            graph,
            &delta::measure(graph, test_options, job)?,
            job,
        ),
        ("report", _) => report::write_report("out.html", &delta::test(graph, test_options, job)?),
        ("against", _) => delta::compare(graph, Against::Graph(graph), test_options, job).map(drop),
        ("shard", _) => {
            delta::run_shard(graph, None, test_options, Shard::new(0, 7)?, job)?.write("part")
        }
        ("cluster", _) => {
            let communities = cluster::find(
                graph,
                &cluster::Options { resolution: 1.0, ..Default::default() },
                job,
            )?;
            report::write_clustering("communities.csv", graph, &communities, job)
        }
        ("labels", _) => {
            let labels = cluster::Labels::read(graph, "communities.csv", None, job)?;
            cluster::score(graph, labels, &cluster::Options::default(), job).map(drop)
        }
        ("verify", _) => graph.verify(job),
        ("edges", _) => report::write_edges("out.csv", graph, job),
        (operation @ ("sample" | "draw"), name) => {
            let method = sample::Method::ALL.into_iter().find(|method| method.name() == name);
            let options = sample::Options { method: method.expect(name), ..Default::default() };
            match operation {
                "draw" => sample::draw(graph, None, &options, job).map(drop),
                _ => sample::sample(graph, output_path, &options, job).map(drop),
            }
        }
        ("classes", _) => estimate::classes(graph, estimate_options, job).map(drop),
        ("size", _) => estimate::size(graph, estimate_options, job).map(drop),
        ("returns", _) => estimate::returns(graph, estimate_options, job).map(drop),
        ("planarity", _) => estimate::planarity(graph, estimate_options, job).map(drop),
        ("er", _) => generate(&generate::ErdosRenyi {
            nodes: node_count,
            mean_degree: Some(16.0),
            ..Default::default()
        }),
        ("cm", _) => generate(&generate::Configuration {
            nodes: node_count,
            min_degree: 10,
            ..Default::default()
        }),
        ("caveman", _) => generate(&generate::Caveman {
            cliques: node_count / 20,
            clique_size: 20,
            undirected: false,
            ..Default::default()
        }),
        ("sbm", _) => {
            let p_out = 6.0 / node_count as f64;
            generate(&generate::BlockModel {
                nodes: node_count,
                p_in: 0.1,
                p_out,
                ..Default::default()
            })
        }
        ("web", _) => generate(&generate::Web { nodes: node_count, ..Default::default() }),
        ("from-model", _) => generate(&generate::FromModel::read("model.json")?),
        ("rewire", _) => generate::rewire(graph, output_path, 1, 1, job).map(drop),
        _ => panic!("there is no feature called {feature}"),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, feature, node_count] = &Vec::from_iter(std::env::args())[..] else {
        return Err("run benches/bench.py features, which calls this".into());
    };
    let start_time = Instant::now();
    run_feature(feature, node_count.parse()?)?;
    println!("{{\"run\": {}}}", start_time.elapsed().as_secs_f64());
    Ok(())
}
