//! Whether short walks come back to their start more often than in a random graph.

use serde::Serialize;

use super::tours::draw_step;
use crate::error::Result;
use crate::graph::{ExpectedValue, Mapped};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::{PValue, SIGNIFICANCE_LEVEL, compute_ln_poisson_upper_tail};

/// A non-backtracking walk needs at least a triangle to return.
const MIN_RETURN_STEP: u32 = 3;
const MAX_WALK_STEPS: u32 = 4;

/// The null is a graph that is random, given its degrees and its mixing of classes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReturnTest {
    /// Non-backtracking walks of at most four steps.
    pub walks: u64,
    /// Those that came back to their start.
    pub returns: u64,
    /// The returns that the null predicts.
    pub expected: f64,
    /// The Poisson upper tail.
    #[serde(flatten)]
    pub p_value: PValue,
    /// Whether the null is rejected at 0.05.
    pub rejects: bool,
}

/// Takes one walk from each of the `starts` that has two neighbours.
pub(super) fn test_returns(
    map: &Mapped<'_>,
    starts: &[u32],
    seed: u64,
    job: &Job,
) -> Result<ReturnTest> {
    let mixing = ClassMixing::read_mixing(map, job)?;
    let mut random = seeds::create_random_stream(seed, "returns", 0);
    let mut walks = 0;
    let mut returns = 0;
    let mut expected = 0.0;
    for &start in starts {
        job.check_cancelled()?;
        let degree = map.neighbor_count(start)?;
        if degree < 2 {
            continue;
        }
        walks += 1;
        let mut previous = start;
        let mut node = draw_step(map, start, &mut random)?;
        for step in 2..=MAX_WALK_STEPS {
            if map.neighbor_count(node)? < 2 {
                break;
            }
            if step >= MIN_RETURN_STEP {
                let return_edge_count = f64::from(degree - 1);
                expected += return_edge_count
                    * mixing.compute_step_probability(map.class(node)?, map.class(start)?);
            }
            let next = draw_non_backtracking_step(map, node, previous, &mut random)?;
            if next == start {
                returns += 1;
                break;
            }
            previous = node;
            node = next;
        }
    }
    let ln_p = compute_ln_poisson_upper_tail(returns, expected);
    let rejects = ln_p < libm::log(SIGNIFICANCE_LEVEL);
    Ok(ReturnTest { walks, returns, expected, p_value: PValue::from_ln(ln_p), rejects })
}

/// A uniform neighbour of `node` other than `previous`. The node has at least two.
fn draw_non_backtracking_step(
    map: &Mapped<'_>,
    node: u32,
    previous: u32,
    random: &mut Random,
) -> Result<u32> {
    /// Each attempt succeeds with probability at least 1/2, unless the stored degree is corrupt.
    const MAX_ATTEMPTS: u32 = 200;
    for _ in 0..MAX_ATTEMPTS {
        let next = draw_step(map, node, random)?;
        if next != previous {
            return Ok(next);
        }
    }
    Err(map.graph().create_node_error(node, "the neighbour count", 1, ExpectedValue::AtLeast(2)))
}

/// How the edges are divided among pairs of classes.
struct ClassMixing {
    /// Row by row: how many neighbours the nodes of one class have in another, in all.
    neighbor_counts: Vec<u64>,
    /// The sum of each class's degrees.
    volumes: Vec<f64>,
}

impl ClassMixing {
    fn read_mixing(map: &Mapped<'_>, job: &Job) -> Result<Self> {
        let class_count = map.graph().header.class_count.max(1) as usize;
        let neighbor_counts = match class_count {
            1 => vec![map.graph().count_neighbor_pairs()],
            _ => Self::count_neighbors(map, class_count, job)?,
        };
        let volumes =
            neighbor_counts.chunks(class_count).map(|row| row.iter().sum::<u64>() as f64).collect();
        Ok(Self { neighbor_counts, volumes })
    }

    fn count_neighbors(map: &Mapped<'_>, class_count: usize, job: &Job) -> Result<Vec<u64>> {
        let graph = map.graph();
        job.start_stage("Counting edges by class", graph.header.node_count);
        job.count_into_table(
            map.get_max_workers(),
            graph.iter_node_ranges(),
            class_count * class_count,
            |table, nodes| {
                job.advance_progress(nodes.len() as u64);
                for node in nodes {
                    let row = &mut table[map.class(node)? as usize * class_count..];
                    for neighbor in map.neighbors(node)? {
                        row[map.class(neighbor)? as usize] += 1;
                    }
                }
                Ok(())
            },
        )
    }

    /// Returns the probability that a step from class `from` arrives by one given edge of a node of
    /// class `to`.
    fn compute_step_probability(&self, from: u32, to: u32) -> f64 {
        let between = self.neighbor_counts[from as usize * self.volumes.len() + to as usize];
        between as f64 / (self.volumes[from as usize] * self.volumes[to as usize])
    }
}
