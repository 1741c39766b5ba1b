//! A graph's size from tours: walks that leave a set of starts and end when they first come back.
//!
//! On average, a tour takes each arc 1/v times, where v is the sum of the starts' degrees. So v
//! times the mean of a sum over a tour's steps estimates that sum over all arcs.

use rand::RngExt;

use super::counts::PerQuantity;
use super::{Estimate, Options};
use crate::error::{Error, Result};
use crate::graph::{ExpectedValue, Mapped};
use crate::runtime::Job;
use crate::runtime::seeds::{self, Random};
use crate::stats::ranges::ConsecutiveRanges;
use crate::stats::{INTERVAL_TAIL, student};

const MIN_TOURS: u64 = 64;
/// Tours are walked in this many batches, each with its own random stream and limit on steps.
const BATCH_COUNT: u64 = 64;
/// A batch's step limit is this many times its expected steps, plus those of
/// `STEP_LIMIT_EXTRA_TOURS` tours.
const STEP_LIMIT_FACTOR: u64 = 50;
const STEP_LIMIT_EXTRA_TOURS: u64 = 10_000;

/// A step adds 1/degree of its target to the nodes, 1 to the edges, and the common neighbours of
/// its endpoints to the triangles. Summed over all arcs, each is counted with these multiplicities.
const MULTIPLICITIES: PerQuantity<f64> = PerQuantity { nodes: 1.0, edges: 2.0, triangles: 6.0 };

pub(super) struct TourEstimates {
    pub tour_count: u64,
    pub step_count: u64,
    pub is_truncated: bool,
    pub estimates: PerQuantity<Estimate>,
}

/// The sum and the sum of squares of a value over tours.
#[derive(Clone, Copy, Default)]
struct TourSums {
    sum: f64,
    squares: f64,
}

impl TourSums {
    fn from_value(value: f64) -> Self {
        Self { sum: value, squares: value * value }
    }

    fn add_sums(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, squares: self.squares + other.squares }
    }
}

#[derive(Clone, Copy, Default)]
struct TourTotals {
    sums: PerQuantity<TourSums>,
    is_truncated: bool,
}

impl TourEstimates {
    /// The `starts` ascend.
    pub fn run_tours(
        map: &Mapped<'_>,
        starts: &[u32],
        options: &Options,
        job: &Job,
    ) -> Result<Self> {
        let walker = TourWalker::new(map, starts, job)?;
        let volume = walker.first_steps.get_total_size() as f64;
        let arc_count = map.graph().count_neighbor_pairs().max(1) as f64;
        let max_within_budget = (options.steps as f64 * volume / arc_count) as u64;
        let tour_count = max_within_budget.min(options.steps).max(MIN_TOURS);
        let TourTotals { sums, is_truncated } = walker.run_batches(tour_count, options.seed)?;

        let n = tour_count as f64;
        let t = student::compute_upper_quantile(INTERVAL_TAIL, n - 1.0);
        let estimates =
            sums.combine_values(MULTIPLICITIES, |TourSums { sum, squares }, multiplicity| {
                let mean = sum / n;
                let sd = ((squares - n * mean * mean).max(0.0) / (n - 1.0)).sqrt();
                let margin = t * sd / (mean * n.sqrt());
                let estimate = Estimate::with_log_margin(volume * mean / multiplicity, margin);
                Estimate { high: estimate.high.filter(|_| !is_truncated), ..estimate }
            });
        Ok(Self { tour_count, step_count: sums.edges.sum as u64, is_truncated, estimates })
    }
}

/// A uniform neighbour of a node that must have one.
pub(super) fn draw_step(map: &Mapped<'_>, node: u32, random: &mut Random) -> Result<u32> {
    map.sample_neighbor(node, random)?.ok_or_else(|| {
        map.graph().create_node_error(node, "the neighbour count", 0, ExpectedValue::AtLeast(1))
    })
}

struct TourWalker<'a> {
    map: &'a Mapped<'a>,
    starts: &'a [u32],
    /// The edges out of the starts, in a range for each start.
    first_steps: ConsecutiveRanges,
    job: &'a Job,
}

impl<'a> TourWalker<'a> {
    fn new(map: &'a Mapped<'a>, starts: &'a [u32], job: &'a Job) -> Result<Self> {
        let degrees = starts.iter().map(|&node| map.neighbor_count(node));
        let degrees = degrees.collect::<Result<Vec<_>>>()?;
        let first_steps = ConsecutiveRanges::new(degrees.into_iter().map(u64::from));
        if first_steps.get_total_size() == 0 {
            return Err(Error::new_unsupported(format!(
                "no sampled node of {} has an edge, so no walk can start",
                map.graph().name()
            )));
        }
        Ok(Self { map, starts, first_steps, job })
    }

    fn run_batches(&self, tour_count: u64, seed: u64) -> Result<TourTotals> {
        let mut batches = [TourTotals::default(); BATCH_COUNT as usize];
        self.job.start_stage("Walking", tour_count);
        self.job.for_each_parallel(
            self.map.get_max_workers(),
            batches.iter_mut().zip(0..),
            || (),
            |(), (totals, batch)| {
                let batch_tour_count = (tour_count + batch) / BATCH_COUNT;
                *totals = self.run_batch(
                    batch_tour_count,
                    &mut seeds::create_random_stream(seed, "tours", batch),
                )?;
                Ok(())
            },
        )?;
        Ok(batches.into_iter().fold(TourTotals::default(), |totals, batch| TourTotals {
            sums: totals.sums.combine_values(batch.sums, TourSums::add_sums),
            is_truncated: totals.is_truncated || batch.is_truncated,
        }))
    }

    fn run_batch(&self, tour_count: u64, random: &mut Random) -> Result<TourTotals> {
        let mean_length =
            self.map.graph().count_neighbor_pairs() / self.first_steps.get_total_size() + 1;
        let mut remaining_steps =
            mean_length.saturating_mul(STEP_LIMIT_FACTOR * tour_count + STEP_LIMIT_EXTRA_TOURS);
        let mut sums = PerQuantity::default();
        for _ in 0..tour_count {
            let tour = self.run_tour(&mut remaining_steps, random)?;
            sums = sums.combine_values(tour.map_values(TourSums::from_value), TourSums::add_sums);
            self.job.advance_progress(1);
        }
        Ok(TourTotals { sums, is_truncated: remaining_steps == 0 })
    }

    /// Walks from a uniform edge out of the starts, until it first arrives at one.
    fn run_tour(&self, remaining_steps: &mut u64, random: &mut Random) -> Result<PerQuantity<f64>> {
        let first_step = random.random_range(0..self.first_steps.get_total_size());
        let mut node = self.starts[self.first_steps.find_index(first_step)];
        let mut degree = self.map.neighbor_count(node)?;
        let mut sums = PerQuantity::<f64>::default();
        while *remaining_steps > 0 {
            self.job.check_cancelled()?;
            *remaining_steps -= 1;
            let next = draw_step(self.map, node, random)?;
            let next_degree = self.map.neighbor_count(next)?;
            // Only the shorter list is read entirely.
            let (small, large) = if degree < next_degree { (node, next) } else { (next, node) };
            let common = self.map.count_neighbors_among(large, &self.map.neighbors(small)?)?;
            sums.nodes += 1.0 / f64::from(next_degree);
            sums.edges += 1.0;
            sums.triangles += common as f64;
            if self.starts.binary_search(&next).is_ok() {
                break;
            }
            node = next;
            degree = next_degree;
        }
        Ok(sums)
    }
}
