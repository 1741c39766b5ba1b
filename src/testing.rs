//! Shared helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::convert::{Blueprint, Rows, build};
use crate::graph::{Graph, Name};
use crate::runtime::{Job, Limits};

pub fn create_proptest_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn create_limits(thread_count: usize) -> Limits {
    Limits { threads: Some(thread_count), memory: Some(1 << 30), ..Limits::default() }
}

pub fn create_job(thread_count: usize) -> Job {
    Job::new(&create_limits(thread_count)).unwrap()
}

/// Builds a graph on the nodes `0..node_count`.
pub fn build_graph(node_count: u32, arcs: &[(u32, u32)], directed: bool, job: &Job) -> Graph {
    let blueprint = Blueprint { undirected: !directed, ..Blueprint::default() };
    let emit = |(), rows: &mut Rows<'_>| {
        (0..node_count).try_for_each(|node| rows.node(Name::Number(node.into()), None))?;
        arcs.iter().try_for_each(|&(source, target)| rows.add_numeric_arc(source, target))
    };
    build(None, &blueprint, [()].into_iter(), emit, job).unwrap()
}
