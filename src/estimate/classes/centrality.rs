//! Mean centralities by class, from the model on cells. Intervals come from resampling the draws.

use rand::RngExt;

use super::cells::ClassCells;
use super::in_links::{InLinkMatrix, IterationLimits, IterationResult, SparsityPattern};
use super::observation::ObservationSet;
use crate::error::{Error, Result};
use crate::estimate::{Estimate, Options};
use crate::message::{Note, NoteCode, Setting, message};
use crate::runtime::{Job, seeds};
use crate::stats::INTERVAL_TAIL;

const RESAMPLE_COUNT: usize = 199;
/// Each resampling thread allocates its own matrix.
const MAX_RESAMPLING_THREADS: usize = 8;
const ESTIMATE_LIMITS: IterationLimits =
    IterationLimits { max_iterations: 20_000, tolerance: 1e-11 };
/// A resample starts from the estimate, and so needs fewer iterations.
const RESAMPLE_LIMITS: IterationLimits = IterationLimits { max_iterations: 300, tolerance: 1e-4 };

/// Whether to resample. With many classes that dominates the run time, and only the JSON and HTML
/// outputs use the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CentralityIntervals {
    Resampled,
    /// Each interval is left as a point.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Skipped,
}

/// One value for each kind of centrality.
#[derive(Clone)]
pub(super) struct ByCentrality<T> {
    pub degree: T,
    pub eigenvector: T,
    pub katz: T,
}

/// The mean of each class; infinite where that centrality does not exist.
type ClassMeans = ByCentrality<Vec<f64>>;

pub(super) struct ClassCentralities {
    pub by_class: Vec<ByCentrality<Estimate>>,
    pub eigenvalue: f64,
    pub katz_alpha: f64,
    /// A warning about the eigenvector.
    pub note: Option<Note>,
}

pub(super) fn estimate_centralities(
    observed: &ObservationSet,
    cells: &ClassCells,
    options: &Options,
    intervals: CentralityIntervals,
    job: &Job,
) -> Result<ClassCentralities> {
    let pattern = SparsityPattern::new(observed, cells, job);
    let draw_count = observed.draws.len();
    let ones = vec![1.0; cells.len()];
    let mut values = Vec::new();
    let matrix = pattern.build_matrix(0..draw_count, &mut values);

    let eigenvector =
        matrix.has_cycle().then(|| matrix.compute_eigenvector(&ones, ESTIMATE_LIMITS));
    let note = create_eigenvector_note(&matrix, eigenvector.as_ref());
    let eigenvector = eigenvector.map(|result| result.values);
    let eigenvalue =
        eigenvector.as_ref().map_or(0.0, |x| matrix.compute_node_mean(&matrix.multiply_vector(x)));
    let default_alpha = if eigenvalue > 0.0 { 0.5 / eigenvalue } else { 0.5 };
    let katz_alpha = options.katz_alpha.unwrap_or(default_alpha);
    let zeros = vec![0.0; cells.len()];
    let can_converge = katz_alpha * eigenvalue < 1.0;
    let katz = can_converge
        .then(|| matrix.compute_katz_centrality(katz_alpha, &zeros, ESTIMATE_LIMITS))
        .flatten();
    // Even the default α can overflow along a long acyclic chain. The rest of the model still holds.
    if katz.is_none() && options.katz_alpha.is_some() {
        return Err(create_alpha_error(eigenvalue));
    }
    let point = ClassMeans {
        degree: compute_class_means(Some(&matrix.multiply_vector(&ones)), cells),
        eigenvector: compute_class_means(eigenvector.as_deref(), cells),
        katz: compute_class_means(katz.as_deref(), cells),
    };

    // Without resampling, the estimate is used as the only resample.
    let should_resample = !observed.exact && intervals == CentralityIntervals::Resampled;
    let mut resamples = vec![point.clone(); if should_resample { RESAMPLE_COUNT } else { 1 }];
    let resample = |values: &mut Vec<f64>, (means, index): (&mut ClassMeans, u64)| {
        let mut random = seeds::create_random_stream(options.seed, "resamples", index);
        let redrawn = (0..draw_count).map(|_| random.random_range(0..draw_count as u64) as usize);
        let matrix = pattern.build_matrix(redrawn, values);
        let eigenvector = eigenvector
            .as_ref()
            .map(|start| matrix.compute_eigenvector(start, RESAMPLE_LIMITS).values);
        let katz = katz
            .as_ref()
            .and_then(|start| matrix.compute_katz_centrality(katz_alpha, start, RESAMPLE_LIMITS));
        *means = ClassMeans {
            degree: compute_class_means(Some(&matrix.multiply_vector(&ones)), cells),
            eigenvector: compute_class_means(eigenvector.as_deref(), cells),
            katz: compute_class_means(katz.as_deref(), cells),
        };
        job.advance_progress(1);
        Ok(())
    };
    if should_resample {
        job.start_stage("Resampling", RESAMPLE_COUNT as u64);
        let thread_count = job.threads().min(MAX_RESAMPLING_THREADS);
        job.for_each_parallel(thread_count, resamples.iter_mut().zip(0..), Vec::new, resample)?;
    }

    let estimate = |class: usize, centrality: fn(&ClassMeans) -> &[f64]| {
        let resampled = resamples.iter().map(|means| centrality(means)[class]);
        Estimate::new(centrality(&point)[class], compute_percentile_interval(resampled.collect()))
    };
    let by_class = (0..cells.class_sizes.len()).map(|class| ByCentrality {
        degree: estimate(class, |means| &means.degree),
        eigenvector: estimate(class, |means| &means.eigenvector),
        katz: estimate(class, |means| &means.katz),
    });
    Ok(ClassCentralities { by_class: by_class.collect(), eigenvalue, katz_alpha, note })
}

fn create_eigenvector_note(
    matrix: &InLinkMatrix<'_>,
    eigenvector: Option<&IterationResult>,
) -> Option<Note> {
    match eigenvector {
        None => Some(Note::new(
            NoteCode::NoEigenvector,
            "The model's largest eigenvalue is 0, so there is no eigenvector centrality.",
        )),
        Some(result) if !result.has_converged => Some(Note::new(
            NoteCode::EigenvectorUnsettled,
            "The eigenvector centrality had not settled: the model's two largest eigenvalues are \
             nearly equal.",
        )),
        Some(_) if !matrix.is_irreducible() => Some(Note::new(
            NoteCode::ReducibleModel,
            "The model is reducible: some groups of nodes cannot reach others, so the eigenvector \
             centrality may favour one part.",
        )),
        Some(_) => None,
    }
}

fn create_alpha_error(eigenvalue: f64) -> Error {
    let limit = match eigenvalue {
        0.0 => " must be smaller, or the Katz centralities overflow".into(),
        _ => format!(
            " must be clearly below {:.3e}, one over the model's largest eigenvalue",
            1.0 / eigenvalue
        ),
    };
    Error::new_unsupported(message![Setting::KATZ_ALPHA, limit])
}

fn compute_class_means(cell_values: Option<&[f64]>, cells: &ClassCells) -> Vec<f64> {
    let class_count = cells.class_sizes.len();
    let Some(cell_values) = cell_values else { return vec![f64::INFINITY; class_count] };
    let mut means = vec![0.0; class_count];
    for (cell, &class) in cells.class_of.iter().enumerate() {
        means[class] += cell_values[cell] * cells.sizes[cell] / cells.class_sizes[class];
    }
    means
}

fn compute_percentile_interval(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_unstable_by(f64::total_cmp);
    let rank = (INTERVAL_TAIL * (values.len() + 1) as f64).round() as usize;
    let tail_count = rank.saturating_sub(1);
    [values[tail_count], values[values.len() - 1 - tail_count]]
}
