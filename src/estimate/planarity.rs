//! Whether the undirected view is planar. A sample can refute that, but never prove it.

use std::collections::HashMap;

use rand::RngExt;
use rustworkx_core::petgraph::graph::UnGraph;
use rustworkx_core::planar::is_planar;
use serde::Serialize;

use super::Options;
use super::two_core::TwoCore;
use crate::error::Result;
use crate::graph::{Graph, Mapped};
use crate::runtime::{Job, Resources, seeds};
use crate::util::text::{format_count, format_thousands, truncate_for_display};

const OPERATION_NAME: &str = "the planarity test";
/// The memory that the library's test uses per node and per edge, with a safety margin.
const TEST_BYTES_PER_ELEMENT: u64 = 640;
/// The balls to try, from small to large.
const BALL_ROUNDS: [BallRound; 4] = [
    BallRound { ball_count: 16, max_node_count: 32 },
    BallRound { ball_count: 8, max_node_count: 256 },
    BallRound { ball_count: 4, max_node_count: 2048 },
    BallRound { ball_count: 2, max_node_count: 16_384 },
];

struct BallRound {
    ball_count: u32,
    /// The maximum number of nodes in each ball.
    max_node_count: usize,
}

/// Whether a graph can be drawn without crossings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanarityVerdict {
    /// The exact test passed.
    Planar,
    /// The graph, or a part of it, has too many edges or failed the exact test.
    NonPlanar,
    /// No tested subgraph failed, and the entire graph does not fit the memory cap.
    Undetermined,
}

/// The first nodes of a breadth-first search, with the edges among them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ball {
    /// The name of the node that it starts from.
    pub center: String,
    /// Its nodes.
    pub nodes: u64,
}

/// The result of the planarity test.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planarity {
    /// The graph's name.
    pub graph: String,
    /// The answer.
    pub verdict: PlanarityVerdict,
    /// The reason for the verdict.
    pub reason: String,
    /// A non-planar ball, if that is the reason.
    pub ball: Option<Ball>,
    /// Time and memory.
    pub resources: Resources,
}

/// A verdict with its reason.
struct PlanarityDecision {
    verdict: PlanarityVerdict,
    reason: String,
    ball: Option<Ball>,
}

impl PlanarityDecision {
    fn new(verdict: PlanarityVerdict, reason: String) -> Self {
        Self { verdict, reason, ball: None }
    }
}

/// Tests by the count of edges, then on some balls, and then exactly on the 2-core if that fits.
pub fn planarity(graph: &Graph, options: &Options, job: &Job) -> Result<Planarity> {
    let started = Resources::start_stopwatch();
    let PlanarityDecision { verdict, reason, ball } = decide_planarity(graph, options.seed, job)?;
    graph.check_unchanged()?;
    Ok(Planarity {
        graph: graph.name().into(),
        verdict,
        reason,
        ball,
        resources: started.measure_resources(job),
    })
}

fn exceeds_euler_bound(node_count: u64, edge_count: u64) -> bool {
    node_count >= 3 && edge_count > 3 * node_count - 6
}

fn decide_planarity(graph: &Graph, seed: u64, job: &Job) -> Result<PlanarityDecision> {
    let node_count = graph.header.node_count;
    let edge_count = graph.count_neighbor_pairs() / 2;
    if exceeds_euler_bound(node_count, edge_count) {
        let reason = format!(
            "It has {}, and a planar graph on its nodes has at most {}.",
            format_count(edge_count, "edge"),
            format_thousands(3 * node_count - 6)
        );
        return Ok(PlanarityDecision::new(PlanarityVerdict::NonPlanar, reason));
    }
    let bytes = super::compute_neighbor_bytes(graph) + TwoCore::compute_required_bytes(graph);
    let _memory = graph.reserve_before_mapping(bytes, 0, OPERATION_NAME, job)?;
    let Some(ball) = find_non_planar_ball(graph, seed, job)? else {
        return test_two_core(graph, job);
    };
    let reason = format!(
        "The {} nearest to node \"{}\" fail the exact test.",
        format_count(ball.nodes, "node"),
        truncate_for_display(ball.center.as_bytes())
    );
    Ok(PlanarityDecision { verdict: PlanarityVerdict::NonPlanar, reason, ball: Some(ball) })
}

/// The first ball that is not planar, among those that fit the cap.
fn find_non_planar_ball(graph: &Graph, seed: u64, job: &Job) -> Result<Option<Ball>> {
    let mut random = seeds::create_random_stream(seed, "balls", 0);
    job.start_stage("Testing planarity", 0);
    for round in BALL_ROUNDS.iter().filter(|round| round.max_node_count < graph.nodes() as usize) {
        // A subgraph is tested only while it has at most three edges for each node.
        let test_bytes = 4 * TEST_BYTES_PER_ELEMENT * round.max_node_count as u64;
        if job.get_free_memory() < test_bytes + graph.compute_min_mapped_bytes(job) {
            break;
        }
        let _memory = job.reserve_memory(test_bytes, OPERATION_NAME)?;
        let map = graph.map_within_cap(0, OPERATION_NAME, job)?;
        for _ in 0..round.ball_count {
            let center = random.random_range(0..graph.nodes());
            let BallNodes { members, indices } =
                BallNodes::from_center(center, round.max_node_count, &map)?;
            let index_of = |node| indices.get(&node).copied();
            let subgraph =
                build_sparse_subgraph(&map, members.iter().copied(), members.len(), index_of, job)?;
            if !subgraph.is_some_and(|subgraph| is_planar(&subgraph)) {
                let center = map.name(center)?.to_string();
                return Ok(Some(Ball { center, nodes: members.len() as u64 }));
            }
        }
    }
    Ok(None)
}

fn test_two_core(graph: &Graph, job: &Job) -> Result<PlanarityDecision> {
    use PlanarityVerdict::{NonPlanar, Planar, Undetermined};
    let core = TwoCore::from_map(&graph.map_within_cap(0, OPERATION_NAME, job)?, job)?;
    let node_count = u64::from(core.nodes.len());
    if node_count == 0 {
        return Ok(PlanarityDecision::new(Planar, "It has no cycle.".into()));
    }
    let subject = format!(
        "Its 2-core, of {} and {},",
        format_count(node_count, "node"),
        format_count(core.edge_count, "edge")
    );
    let non_planar = PlanarityDecision::new(NonPlanar, format!("{subject} fails the exact test."));
    if exceeds_euler_bound(node_count, core.edge_count) {
        return Ok(non_planar);
    }
    let test_bytes = TEST_BYTES_PER_ELEMENT * (node_count + core.edge_count);
    let bytes_with_map = test_bytes + graph.compute_min_mapped_bytes(job);
    if job.get_free_memory() < bytes_with_map {
        let memory_error =
            job.create_memory_error(bytes_with_map, "the exact test").message().with_flags();
        return Ok(PlanarityDecision::new(
            Undetermined,
            format!("No part that was tried fails, but {memory_error}."),
        ));
    }
    let memory = job.reserve_memory(test_bytes, OPERATION_NAME)?;
    job.start_stage("Testing planarity", 0);
    let members = core.nodes.iter_members(0..core.nodes.len());
    let index_of = |node| core.nodes.contains(node).then(|| core.nodes.get_rank(node));
    let Some(subgraph) = build_sparse_subgraph(
        &graph.map_within_cap(0, OPERATION_NAME, job)?,
        members,
        node_count as usize,
        index_of,
        job,
    )?
    else {
        return Ok(non_planar);
    };
    let is_core_planar = job.run_until_cancelled(move || {
        let _memory = memory;
        is_planar(&subgraph)
    })?;
    Ok(if is_core_planar {
        PlanarityDecision::new(Planar, format!("{subject} passes the exact test."))
    } else {
        non_planar
    })
}

struct BallNodes {
    /// In breadth-first order.
    members: Vec<u32>,
    /// Each member's index in that order.
    indices: HashMap<u32, u32>,
}

impl BallNodes {
    /// Collects the `size` nodes nearest to `center`, or its entire component if that has fewer.
    fn from_center(center: u32, size: usize, map: &Mapped<'_>) -> Result<Self> {
        let mut members = vec![center];
        let mut indices = HashMap::from([(center, 0)]);
        let mut next = 0;
        while next < members.len() && members.len() < size {
            for neighbor in map.neighbors(members[next])? {
                if members.len() < size && !indices.contains_key(&neighbor) {
                    indices.insert(neighbor, members.len() as u32);
                    members.push(neighbor);
                }
            }
            next += 1;
        }
        Ok(Self { members, indices })
    }
}

/// Builds the subgraph induced by `members`, which must be in index order. Returns `None` if it has
/// too many edges to be planar.
fn build_sparse_subgraph(
    map: &Mapped<'_>,
    members: impl Iterator<Item = u32>,
    member_count: usize,
    index_of: impl Fn(u32) -> Option<u32>,
    job: &Job,
) -> Result<Option<UnGraph<(), ()>>> {
    let mut subgraph = UnGraph::with_capacity(member_count, 0);
    for _ in 0..member_count {
        subgraph.add_node(());
    }
    for (source, node) in (0..).zip(members) {
        job.check_cancelled()?;
        let neighbors = map.neighbors(node)?.into_iter().filter_map(&index_of);
        for target in neighbors.filter(|&target| target > source) {
            subgraph.add_edge(source.into(), target.into(), ());
        }
        if exceeds_euler_bound(member_count as u64, subgraph.edge_count() as u64) {
            return Ok(None);
        }
    }
    Ok(Some(subgraph))
}
