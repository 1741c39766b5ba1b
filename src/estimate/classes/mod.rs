//! The class model: the arc probability between each pair of classes, and derived statistics.

mod cells;
mod census;
mod centrality;
mod degrees;
mod footprint;
mod in_links;
mod model;
mod observation;
mod planarity_bound;
mod probabilities;
mod sample;

use super::{Estimate, Options};
use crate::error::{Error, Result, check_argument};
use crate::graph::Graph;
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, Resources};
use crate::stats::{INTERVAL_TAIL, SampleSize, compute_normal_quantile};
use crate::util::text::{escape_invalid_utf8, format_count, format_thousands};
use cells::ClassCells;
pub(crate) use centrality::CentralityIntervals;
use degrees::SeedDegrees;
pub use degrees::{DegreeDistribution, FitTest};
pub use model::{Class, ClassModel};
pub use planarity_bound::ModelPlanarity;
pub use probabilities::Probability;
use probabilities::ProbabilityTable;

/// The result has an entry for each pair of classes.
const MAX_CLASSES: u64 = 1000;
const MIN_SEEDS: u64 = 1000;
const SEEDS_PER_CLASS: u64 = 200;
/// With fewer seeds than this, a class's intervals have less than their nominal coverage.
const MIN_RELIABLE_SEEDS: u64 = 10;

pub(super) fn check_class_count(graph: &Graph) -> Result<usize> {
    match graph.header.class_count {
        count @ ..=MAX_CLASSES => Ok(count.max(1) as usize),
        count => Err(Error::new_unsupported(format!(
            "{} has {} classes, and estimates are limited to {}",
            graph.name(),
            format_thousands(count),
            format_thousands(MAX_CLASSES)
        ))),
    }
}

/// Estimates the class model from uniform seeds and one neighbour of each, or counts it exactly.
pub fn classes(graph: &Graph, options: &Options, job: &Job) -> Result<ClassModel> {
    estimate_class_model(graph, options, CentralityIntervals::Resampled, job)
}

pub(crate) fn estimate_class_model(
    graph: &Graph,
    options: &Options,
    intervals: CentralityIntervals,
    job: &Job,
) -> Result<ClassModel> {
    check_options(options)?;
    let started = Resources::start_stopwatch();
    let default_seeds = MIN_SEEDS.max(SEEDS_PER_CLASS * check_class_count(graph)? as u64);
    let exact = should_count_exactly(graph, options, default_seeds);
    let cells = ClassCells::read_cells(graph)?;
    let seed_count =
        if exact { graph.nodes() } else { options.resolve_seed_count(graph, default_seeds)? };
    let mut degrees = SeedDegrees::new(&cells, exact);
    let observed = if exact {
        census::observe_all_cells(graph, &cells, &mut degrees, job)?
    } else {
        sample::observe_sample(graph, &cells, seed_count, options, &mut degrees, job)?
    };
    let names = read_class_names(graph)?;
    graph.check_unchanged()?;

    let table = ProbabilityTable::new(&observed, &cells, graph.is_directed());
    let centralities =
        centrality::estimate_centralities(&observed, &cells, options, intervals, job)?;
    let classes = Vec::from_iter(names.iter().enumerate().map(|(class, name)| {
        let seeds = degrees.count_seeds(class);
        let centrality = &centralities.by_class[class];
        Class {
            name: name.clone(),
            size: cells.class_sizes[class] as u64,
            seeds,
            share: estimate_class_fraction(seeds, seed_count, exact),
            reliable: exact || seeds >= MIN_RELIABLE_SEEDS,
            degree_interval: degrees.compute_central_range(class),
            model_degree_interval: table.compute_out_degree_moments(class).compute_central_range(),
            degree: centrality.degree,
            eigenvector: centrality.eigenvector,
            katz: centrality.katz,
            seed_degrees: degrees.list_degree_counts(class),
        }
    }));
    let mut notes = Vec::from_iter(centralities.note);
    notes.extend(create_few_seeds_note(&classes));
    notes.extend(create_unestimated_note(table.count_unestimated_pairs(), options.impute));
    Ok(ClassModel {
        graph: graph.name().into(),
        read_flags: graph.read_flags.clone(),
        has_no_path: !graph.is_named_by_path,
        nodes: graph.header.node_count,
        directed: graph.is_directed(),
        exact,
        sample_size: seed_count,
        beta: options.beta,
        seed: options.seed,
        within_over_between: table.estimate_within_between_ratio(),
        classes,
        probabilities: table.build_entries(&names, options.impute, job),
        degree_distribution: degrees.compute_distribution(),
        fit_test: degrees.run_fit_test(&cells.class_sizes),
        eigenvalue: centralities.eigenvalue,
        katz_alpha: centralities.katz_alpha,
        planarity: ModelPlanarity::new(&table, &cells.class_sizes),
        notes,
        resources: started.measure_resources(job),
    })
}

fn check_options(options: &Options) -> Result<()> {
    check_argument(
        options.beta > 0.0 && options.beta <= 1.0,
        message![Setting::BETA, format!(" must be above 0 and at most 1, not {:?}", options.beta)],
    )?;
    check_argument(
        options.katz_alpha.is_none_or(|alpha| alpha > 0.0 && alpha.is_finite()),
        message![
            Setting::KATZ_ALPHA,
            format!(
                " must be above 0 and finite, not {:?}",
                options.katz_alpha.unwrap_or_default()
            )
        ],
    )?;
    check_argument(
        !options.exact || options.sample_size == SampleSize::Default,
        message![Setting::EXACT, " takes no sample size"],
    )
}

fn should_count_exactly(graph: &Graph, options: &Options, default_seeds: u64) -> bool {
    // The neighbours of this many seeds cover most of the arcs anyway.
    let sampling_saves_little = default_seeds > graph.header.node_count / 10;
    options.exact
        || options.sample_size == SampleSize::Default && sampling_saves_little
        || graph.nodes() < 2
}

fn read_class_names(graph: &Graph) -> Result<Vec<String>> {
    if graph.header.class_count == 0 {
        return Ok(vec!["all".into()]);
    }
    Ok(graph.class_names()?.iter().map(|name| escape_invalid_utf8(name)).collect())
}

/// With Wilson's interval, which is a point if the count is `exact`.
fn estimate_class_fraction(seeds_in_class: u64, total_seed_count: u32, exact: bool) -> Estimate {
    let n = f64::from(total_seed_count);
    let z = if exact { 0.0 } else { compute_normal_quantile(1.0 - INTERVAL_TAIL) };
    let fraction = seeds_in_class as f64 / n;
    let middle = fraction + z * z / (2.0 * n);
    let margin = z * (fraction * (1.0 - fraction) / n + z * z / (4.0 * n * n)).sqrt();
    let scaled = |bound: f64| (bound / (1.0 + z * z / n)).clamp(0.0, 1.0);
    Estimate::new(fraction, [scaled(middle - margin), scaled(middle + margin)])
}

fn create_few_seeds_note(classes: &[Class]) -> Option<Note> {
    let unreliable_count = classes.iter().filter(|class| !class.reliable).count();
    let text = message![
        format!(
            "{unreliable_count} of the classes (marked ?) have fewer than {MIN_RELIABLE_SEEDS} seeds"
        ),
        ", so their intervals are too narrow. Raise ",
        Setting::SAMPLE_SIZE,
        "."
    ];
    (unreliable_count > 0).then(|| Note::new(NoteCode::FewSeeds, text))
}

fn create_unestimated_note(pair_count: usize, were_imputed: bool) -> Option<Note> {
    let cause = format!(
        "The sample gives no estimate for {} of classes. ",
        format_count(pair_count as u64, "pair")
    );
    let hint = if were_imputed {
        "They were imputed from the classes' degrees, and may be wrong by a factor of 2".into()
    } else {
        message![Setting::IMPUTE, " imputes them from the classes' degrees"]
    };
    (pair_count > 0).then(|| Note::new(NoteCode::UnestimatedPairs, message![cause, hint, "."]))
}
