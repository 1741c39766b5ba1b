//! Executes a run: samples the reps, measures their union, and computes each rep's sums.

use super::distribution::DensityDistributionBuilder;
use super::evaluate::compute_outcome;
use super::part::{SecondGraphResult, ShardComparison, estimate_rep_bytes};
use super::plan::{SamplingPlan, compute_default_sample_size};
use super::sums::DensitySums;
use super::totals::{GraphRunResult, RunTotals};
use super::{Comparison, Finding, NodeSketch, Options, Outcome, Part, Settings, Shard, bipartite};
use crate::density::{self, DensityMeasurement, DensityTask, LocalDensity, SampleDensities};
use crate::error::Result;
use crate::graph::{AdjacencyReader, Graph, GraphFacts, NodeSet};
use crate::link_prediction;
use crate::runtime::{Job, MemoryPlan, Reservation, Resources};
use crate::stats::subsets::SubsetSampler;
use crate::util::text::format_count;

/// What to compare a graph with.
#[derive(Clone, Copy, Debug)]
pub enum Against<'a> {
    /// Another graph, which is sampled too.
    Graph(&'a Graph),
    /// The result of an earlier run. Only the pooled samples can then be compared.
    Earlier(&'a Outcome),
}

/// Tests whether `graph` is worth clustering.
pub fn test(graph: &Graph, options: &Options, job: &Job) -> Result<Outcome> {
    Ok(measure(graph, options, job)?.outcome())
}

/// Like [`test()`], but retains every sampled node's density.
pub fn measure(graph: &Graph, options: &Options, job: &Job) -> Result<Measured> {
    let settings = options.resolve_settings(graph, compute_default_sample_size(graph))?;
    let _rep_reservation = reserve_rep_memory(
        (graph, settings),
        None,
        Shard::WHOLE,
        OutputMemoryPlans::default(),
        job,
    )?;
    Measured::new(graph, settings, FIRST_STREAM, Shard::WHOLE, job)
}

/// Tests whether `graph` is more or less clustered than another.
pub fn compare(
    graph: &Graph,
    against: Against<'_>,
    options: &Options,
    job: &Job,
) -> Result<Comparison> {
    match execute_run(
        graph,
        Some(against),
        options,
        Shard::WHOLE,
        OutputMemoryPlans::default(),
        |_| Ok(()),
        job,
    )?
    .into_finding()?
    {
        Finding::Comparison(comparison) => Ok(comparison),
        Finding::Outcome(_) => unreachable!("a run against something is a comparison"),
    }
}

/// Runs one shard of a test or a comparison, for [`merge`](super::merge()) to complete.
pub fn run_shard(
    graph: &Graph,
    against: Option<Against<'_>>,
    options: &Options,
    shard: Shard,
    job: &Job,
) -> Result<Part> {
    execute_run(graph, against, options, shard, OutputMemoryPlans::default(), |_| Ok(()), job)?
        .with_node_sketch(graph, job)
}

/// The random streams of the first graph and of the second, which are independent.
const FIRST_STREAM: &str = "reps";
const SECOND_STREAM: &str = "other reps";
const OPERATION_NAME: &str = "this run";
/// Memory kept available after a run, for a thread that writes its densities.
const DENSITY_WRITER_BYTES: u64 = 5 << 20;

/// The memory of the outputs that the caller of [`execute_run`] will write.
#[derive(Clone, Copy, Default)]
pub(crate) struct OutputMemoryPlans {
    /// For `inspect`, while the first graph's densities are in memory.
    pub densities: MemoryPlan,
    /// For the outputs that follow the run.
    pub result: MemoryPlan,
}

/// Like [`run_shard`], but calls `inspect` with the first graph's densities before they are
/// dropped.
pub(crate) fn execute_run(
    graph: &Graph,
    against: Option<Against<'_>>,
    options: &Options,
    shard: Shard,
    outputs: OutputMemoryPlans,
    inspect: impl FnOnce(&Measured) -> Result<()>,
    job: &Job,
) -> Result<Part> {
    // Small samples of unequal size give false positives where densities are skewed, so by default
    // both graphs get the same size.
    let default_sample_size = match against {
        None => compute_default_sample_size(graph),
        Some(Against::Graph(other)) => compute_default_sample_size(graph)
            .max(compute_default_sample_size(other))
            .min(graph.nodes().min(other.nodes()).into()),
        Some(Against::Earlier(previous)) => {
            previous.check_comparable(options.neighbors)?;
            compute_default_sample_size(graph).max(previous.settings.sample_size.into())
        }
    };
    let settings = options.resolve_settings(graph, default_sample_size)?;
    let second_run = match against {
        Some(Against::Graph(other)) => {
            Some((other, options.resolve_settings(other, default_sample_size)?))
        }
        _ => None,
    };
    let _rep_reservation = reserve_rep_memory((graph, settings), second_run, shard, outputs, job)?;
    let measured = Measured::new(graph, settings, FIRST_STREAM, shard, job)?;
    inspect(&measured)?;
    let first = measured.into_sums();
    let second = match (second_run, against) {
        (Some((other, settings)), _) => {
            let measured = Measured::new(other, settings, SECOND_STREAM, shard, job)?;
            Some(SecondGraphResult::Measured(measured.into_sums()))
        }
        (None, Some(Against::Earlier(previous))) => Some(SecondGraphResult::Earlier(Outcome {
            trials: Vec::new(),
            resources: Resources::default(),
            ..previous.clone()
        })),
        (None, _) => None,
    };
    let second = second.map(|graph| ShardComparison { graph, min_change: options.min_change });
    Ok(Part { shard, first, second, node_sketch: None })
}

/// A finished run, with the density of each sampled node.
#[derive(Debug)]
pub struct Measured {
    sums: GraphRunResult,
    sample: NodeSet,
    densities: SampleDensities,
    _reservation: Reservation,
}

/// Reserves memory for the reps of the `first` run and the `second`. Returns an error unless every
/// stage of both runs, and the `outputs`, also fit the cap.
fn reserve_rep_memory(
    first: (&Graph, Settings),
    second: Option<(&Graph, Settings)>,
    shard: Shard,
    outputs: OutputMemoryPlans,
    job: &Job,
) -> Result<Reservation> {
    let rep_bytes = estimate_rep_bytes(first.1.reps, 1 + u64::from(second.is_some()));
    let mut plan = MemoryPlan::from(rep_bytes).add_stage(outputs.result);
    let mut max_sampled_count = 0;
    let runs = std::iter::once(first).chain(second);
    for ((graph, settings), density_output) in runs.zip([outputs.densities, MemoryPlan::default()])
    {
        let sampling_plan = SamplingPlan::new(graph, &settings, FIRST_STREAM);
        let sampled_count = sampling_plan.estimate_max_shard_nodes(shard.count);
        max_sampled_count = max_sampled_count.max(sampled_count);
        plan = plan.add_stage(plan_run_memory(graph, &settings, sampled_count, density_output)?);
    }
    let operation = format!("a run on about {}", format_count(max_sampled_count, "sampled node"));
    plan.check_fits(&operation, job)?;
    job.reserve_memory(rep_bytes, OPERATION_NAME)
}

fn plan_run_memory(
    graph: &Graph,
    settings: &Settings,
    sampled_count: u64,
    density_output: MemoryPlan,
) -> Result<MemoryPlan> {
    let set_bytes = NodeSet::compute_required_bytes(graph.header.node_count);
    let sampler_bytes = SamplingPlan::new(graph, settings, FIRST_STREAM).estimate_sampler_bytes();
    let postprocessing = MemoryPlan::from(SampleDensities::BYTES_PER_NODE * sampled_count)
        .add_stage(sampler_bytes)
        .add_stage(bipartite::estimate_search_bytes(graph))
        .add_stage(DENSITY_WRITER_BYTES)
        .add_stage(density_output);
    let density_test = MemoryPlan::default()
        .add_stage(sampler_bytes)
        .add_stage(set_bytes + AdjacencyReader::BASE_BYTES)
        .add_stage(density::compute_min_bytes(graph, sampled_count, settings.neighbors)?)
        .add_stage(postprocessing)
        .add_resident(set_bytes);
    Ok(MemoryPlan::default()
        .add_stage(link_prediction::HiddenLinkPlan::new(graph, settings.pairs).estimate_min_bytes())
        .add_stage(NodeSketch::compute_min_bytes(graph))
        .add_stage(density_test))
}

impl Measured {
    fn new(
        graph: &Graph,
        settings: Settings,
        stream_label: &'static str,
        shard: Shard,
        job: &Job,
    ) -> Result<Self> {
        let start_resources = Resources::start_stopwatch();
        let bytes_before = graph.get_bytes_read();
        // Both tests use one mapping, so that no block's checksum is verified twice.
        let map = graph.try_map(job)?;
        let collect_votes = || {
            let plan = link_prediction::HiddenLinkPlan::new(graph, settings.pairs);
            plan.run_test(map.as_ref(), settings.seed, |pair| shard.owns_item(pair), job)
        };
        let votes = (settings.pairs > 0).then(collect_votes).transpose()?;

        let sampling_plan = SamplingPlan::new(graph, &settings, stream_label);
        let reservation = job.reserve_memory(
            NodeSet::compute_required_bytes(graph.header.node_count),
            OPERATION_NAME,
        )?;
        let sample = shard.select_nodes(sampling_plan.sample_union(job)?, graph, job)?;
        let task = DensityTask {
            graph,
            sample: &sample,
            neighbors: settings.neighbors,
            should_predict: true,
            job,
        };
        let DensityMeasurement {
            densities,
            counting_method: counting,
            is_mapped,
            pass_count: passes,
            spilled_bytes,
        } = task.measure_densities(map)?;

        let graph_facts = GraphFacts::from_graph(graph);
        let global_density = graph_facts.density.unwrap_or(0.0);
        let mut totals =
            compute_pooled_totals(&densities, sample.len() as usize, global_density, job)?;
        if sampling_plan.rep_count > 1 && !sampling_plan.is_census() {
            totals.reps = compute_rep_sums(sampling_plan, &sample, &densities, job)?;
        }
        totals.votes = votes;
        totals.two_sided = totals.pooled.in_triangles == 0 && bipartite::is_bipartite(graph, job)?;
        graph.check_unchanged()?;
        let resources = Resources {
            path: Some(if is_mapped { Resources::MAPPED } else { Resources::STREAMING }),
            counting: Some(counting),
            passes: Some(passes),
            spilled_bytes: Some(spilled_bytes),
            bytes_read: Some(graph.get_bytes_read() - bytes_before),
            ..start_resources.measure_resources(job)
        };
        let conversion_notes = graph.notes()?;
        let sums = GraphRunResult {
            graph: graph_facts,
            doubts: conversion_notes,
            settings,
            totals,
            resources,
        };
        Ok(Self { sums, sample, densities, _reservation: reservation })
    }

    fn into_sums(self) -> GraphRunResult {
        self.sums
    }

    /// The tests and the verdict.
    pub fn outcome(&self) -> Outcome {
        compute_outcome(&self.sums)
    }

    /// Each sampled node and its neighbourhood, in the order of the nodes.
    pub fn densities(&self) -> impl Iterator<Item = (u32, LocalDensity)> + Send + '_ {
        self.sample
            .iter_members(0..self.sample.len())
            .enumerate()
            .map(|(rank, node)| (node, self.densities.get(rank)))
    }
}

/// Returns the sums and the distribution of all `sampled_count` nodes.
fn compute_pooled_totals(
    densities: &SampleDensities,
    sampled_count: usize,
    global_density: f64,
    job: &Job,
) -> Result<RunTotals> {
    const CHUNK_LEN: usize = 1 << 15;
    let workers = job.reserve_workers(DensityDistributionBuilder::BYTES, OPERATION_NAME)?;
    job.start_stage("Summing densities", 0);
    let create_state = || (DensitySums::default(), DensityDistributionBuilder::new(global_density));
    let worker_states = job.for_each_parallel(
        workers.get_worker_count(),
        (0..sampled_count).step_by(CHUNK_LEN),
        create_state,
        |(sums, distribution), start_rank| {
            let nodes = (start_rank..sampled_count.min(start_rank + CHUNK_LEN))
                .map(|rank| densities.get(rank));
            sums.add_nodes(nodes.clone());
            nodes.for_each(|node| distribution.add_node(node));
            Ok(())
        },
    )?;
    let mut totals = RunTotals::default();
    for (pooled, distribution) in worker_states {
        totals += &RunTotals {
            pooled,
            distribution: distribution.build_distribution(),
            ..RunTotals::default()
        };
    }
    Ok(totals)
}

/// Returns each rep's sums over those of its nodes that are in `sample`.
fn compute_rep_sums(
    sampling_plan: SamplingPlan,
    sample: &NodeSet,
    densities: &SampleDensities,
    job: &Job,
) -> Result<Vec<DensitySums>> {
    let workers = job.reserve_workers(sampling_plan.estimate_sampler_bytes(), OPERATION_NAME)?;
    job.start_stage("Testing each rep", sampling_plan.rep_count.into());
    let mut rep_sums = vec![DensitySums::default(); sampling_plan.rep_count as usize];
    job.for_each_parallel(
        workers.get_worker_count(),
        rep_sums.iter_mut().zip(0..),
        <(SubsetSampler, Vec<usize>)>::default,
        |(sampler, ranks), (output_sums, rep)| {
            let mut sums = DensitySums::default();
            sampling_plan.sample_rep(rep, sampler, |nodes| {
                job.get_cpu_features().run_vectorized(
                    #[inline(always)]
                    || {
                        ranks.clear();
                        for &node in nodes.iter().filter(|&&node| sample.contains(node)) {
                            let rank = sample.get_rank(node) as usize;
                            densities.prefetch_entry(rank);
                            ranks.push(rank);
                        }
                        sums.add_nodes(ranks.iter().map(|&rank| densities.get(rank)));
                    },
                );
            });
            *output_sums = sums;
            job.advance_progress(1);
            Ok(())
        },
    )?;
    Ok(rep_sums)
}
