//! Computes a run's tests and verdict from its sums.

use super::hypothesis::{NullModel, TTest};
use super::notes::collect_run_notes;
use super::outcome::{Corrected, Counted, Outcome, Spread, Trial, Verdict};
use super::sums::DensitySums;
use super::totals::{GraphRunResult, MIN_RELIABLE_NON_ZERO_COUNT};

pub(super) fn compute_outcome(graph_sums: &GraphRunResult) -> Outcome {
    let GraphRunResult { graph, doubts: conversion_notes, settings, totals, resources } =
        graph_sums;
    let density = graph.density.filter(|&density| density > 0.0 && settings.sample_size >= 2);
    let null_model = density.map(|density| NullModel {
        node_count: graph.nodes as f64,
        density,
        alpha: settings.alpha,
    });
    let sums = &totals.pooled;
    let pooled = compute_trial(sums, null_model);
    let mut trials = Vec::from_iter(totals.reps.iter().map(|sums| compute_trial(sums, null_model)));
    trials.resize(settings.reps as usize, pooled);
    let count_rejections = |select_test: fn(&Trial) -> TTest| Counted {
        pooled: select_test(&pooled),
        rejections: Some(trials.iter().filter(|trial| select_test(trial).rejects).count() as u32),
    };
    let has_variance = pooled.sd_local_density.is_some_and(|sd| sd > 0.0);
    let interval_reliable = null_model.is_some()
        && (sums.nodes == graph.nodes
            || has_variance && sums.in_triangles >= MIN_RELIABLE_NON_ZERO_COUNT);
    let skew = sums.compute_skew_of_mean(totals.distribution.compute_mean_cube(sums.nodes));
    let delta_interval = null_model.map(|null_model| null_model.compute_delta_interval(sums, skew));
    let mut outcome = Outcome {
        date: None,
        verdict: match (null_model, pooled.delta_test.rejects, pooled.degree_corrected.rejects) {
            (None, ..) => Verdict::Untestable,
            (_, true, true) => Verdict::PossiblyClusterable,
            (_, true, false) => Verdict::ExplainedByDegrees,
            (_, false, _) => Verdict::NoEvidence,
        },
        strength: totals.votes.map_or_default(|votes| votes.get_reported().classify_strength()),
        hidden_links: totals.votes.map(|votes| votes.get_reported().run_test()),
        two_sided: totals.two_sided,
        sampled_nodes: sums.nodes,
        mean_local_density: pooled.mean_local_density,
        sd_local_density: pooled.sd_local_density,
        mean_expected_density: (sums.nodes > 0).then(|| sums.compute_moments(sums.nodes).expected),
        excess_density: pooled.excess_density,
        triangle_share: (sums.nodes > 0).then(|| sums.in_triangles as f64 / sums.nodes as f64),
        delta: pooled.delta,
        delta_interval,
        interval_reliable,
        delta_limit: match interval_reliable {
            true => delta_interval.map(|[_, high]| high),
            false => null_model.map(|null_model| null_model.compute_conservative_delta_limit(sums)),
        },
        delta_test: count_rejections(|trial| trial.delta_test),
        degree_corrected: Corrected {
            ratio: pooled.ratio,
            ratio_interval: null_model
                .and_then(|null_model| null_model.compute_ratio_interval(sums, skew)),
            test: count_rejections(|trial| trial.degree_corrected),
        },
        histogram: totals.distribution.build_histogram(),
        notes: Vec::new(),
        graph: graph.clone(),
        settings: *settings,
        resources: resources.clone(),
        trials,
        distribution: totals.distribution.clone(),
        node_sketch: None,
    };
    if outcome.hidden_links.is_some_and(|test| test.rejects) {
        outcome.verdict = Verdict::PossiblyClusterable;
    }
    outcome.notes = [conversion_notes.clone(), collect_run_notes(&outcome, totals)].concat();
    outcome
}

fn compute_trial(sums: &DensitySums, null_model: Option<NullModel>) -> Trial {
    let moments = sums.compute_moments(sums.nodes);
    let sample_moments = (sums.nodes >= 2).then_some(moments);
    let descriptive_stats = Trial {
        mean_local_density: (sums.nodes > 0).then_some(moments.density),
        sd_local_density: sample_moments.map(|moments| moments.density_variance.sqrt()),
        excess_density: sample_moments
            .map(|moments| Spread { mean: moments.excess, sd: moments.excess_variance.sqrt() }),
        ..Trial::default()
    };
    let Some(null_model) = null_model else { return descriptive_stats };
    Trial {
        delta: Some(null_model.compute_delta(sums)),
        delta_test: null_model.run_delta_test(sums),
        ratio: null_model.compute_ratio(sums),
        degree_corrected: null_model.run_corrected_test(sums),
        ..descriptive_stats
    }
}
