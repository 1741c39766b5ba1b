//! Tests the alert rules on synthetic metrics. `tools/nights.rs` tests them on graphs.

use jiff::ToSpan;
use proptest::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, LogNormal};

use super::baseline_comparison::BaselineComparison;
use super::{AlertCode, Date, RunMetrics};
use crate::delta::change::ClusteringEstimate;
use crate::delta::{NodeSketch, Settings, Strength};
use crate::testing::{build_graph, create_job, create_proptest_config};

fn create_run(day: i32, arcs: f64, excess: f64) -> RunMetrics {
    let settings = r#"{"neighbors":"all","sample_size":9,"reps":1,"alpha":0.05,"seed":1}"#;
    RunMetrics {
        date: Some(Date::constant(2030, 1, 1) + day.days()),
        fingerprint: day.to_string(),
        settings: serde_json::from_str::<Settings>(settings).unwrap(),
        nodes: 1000,
        arcs: arcs as u64,
        directed: true,
        reciprocity: Some(0.1),
        excess: Some(ClusteringEstimate {
            value: excess,
            standard_error: 0.001,
            is_significant: true,
        }),
        advantage: None,
        used_second_pass: false,
        strength: Strength::Undecided,
        alerts: Vec::new(),
        accepted: false,
        size_tolerance: None,
        baseline: None,
    }
}

/// Records `runs` in order, and returns the code of each one's first alert.
fn collect_alert_codes(runs: impl IntoIterator<Item = RunMetrics>) -> Vec<Option<AlertCode>> {
    let mut previous_runs = Vec::new();
    for mut run in runs {
        if let Some(comparison) = BaselineComparison::compare_run(&run, None, &[], &previous_runs) {
            run.baseline = Some(comparison.baseline);
            run.alerts = if run.accepted { Vec::new() } else { comparison.alerts };
        }
        previous_runs.push(run);
    }
    previous_runs.iter().map(|run| Some(run.alerts.first()?.code)).collect()
}

#[test]
fn keeps_alerting_on_slow_cumulative_drift() {
    let alert_codes =
        collect_alert_codes((0..400).map(|day| create_run(day, 1e6, 0.3 * 0.999_f64.powi(day))));
    let first_alert_index = alert_codes.iter().position(Option::is_some).unwrap();
    // 0.999 to the power of 105 is 0.9.
    assert!((100..120).contains(&first_alert_index), "{first_alert_index}");
    assert!(
        alert_codes[first_alert_index..]
            .iter()
            .all(|&code| code == Some(AlertCode::ClusteringDrifted))
    );
}

#[test]
fn detects_slow_cumulative_arc_loss() {
    let alert_codes =
        collect_alert_codes((0..40).map(|day| create_run(day, 1e6 * 0.99_f64.powi(day), 0.3)));
    // 0.99 to the power of 29 is the first below 0.75.
    assert_eq!(alert_codes.iter().position(Option::is_some), Some(29));
}

#[test]
fn extrapolates_growth_across_unhealthy_runs() {
    let truncated_days = 10..40;
    let arcs =
        |day| 1e6 * 1.01_f64.powi(day) * if truncated_days.contains(&day) { 0.5 } else { 1.0 };
    let expected =
        (0..50).map(|day| truncated_days.contains(&day).then_some(AlertCode::SizeJumped));
    assert_eq!(
        collect_alert_codes((0..50).map(|day| create_run(day, arcs(day), 0.3))),
        Vec::from_iter(expected)
    );
}

#[test]
fn detects_drift_after_long_growth() {
    let excess = |day: i32| 0.3 * 0.97_f64.powi((day - 100).max(0));
    let alert_codes = collect_alert_codes(
        (0..=110).map(|day| create_run(day, 1e6 * 1.01_f64.powi(day), excess(day))),
    );
    assert!(alert_codes[..=100].iter().all(Option::is_none));
    assert_eq!(alert_codes[110], Some(AlertCode::ClusteringDrifted));
}

#[test]
fn ignores_strength_change_within_sampling_error() {
    let create_run_with_advantage = |day, value, strength| RunMetrics {
        advantage: Some(ClusteringEstimate { value, standard_error: 0.01, is_significant: true }),
        strength,
        ..create_run(day, 1e6, 0.3)
    };
    let runs = [
        create_run_with_advantage(0, 0.26, Strength::Moderate),
        create_run_with_advantage(1, 0.24, Strength::Weak),
        create_run_with_advantage(2, 0.12, Strength::Weak),
        create_run_with_advantage(3, 0.45, Strength::Moderate),
    ];
    let expected =
        [None, None, Some(AlertCode::StrengthChanged), Some(AlertCode::ClusteringDrifted)];
    assert_eq!(collect_alert_codes(runs), expected);
}

/// Healthy runs on consecutive days, whose log arc counts have the standard deviation `spread`.
fn simulate_series(spread: f64, night_count: i32, seed: u64) -> Vec<RunMetrics> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let noise = LogNormal::new(0.0, spread).unwrap();
    (0..night_count).map(|day| create_run(day, 1e6 * noise.sample(&mut random), 0.3)).collect()
}

#[test]
fn size_tolerance_is_learned_from_a_varying_series() {
    const SERIES_COUNT: usize = 200;
    for spread in [0.05, 0.1, 0.2, 0.4, 0.8] {
        let count_alerts = |seed| {
            collect_alert_codes(simulate_series(spread, 48, seed as u64)).iter().flatten().count()
        };
        let mut alert_counts = Vec::from_iter((0..SERIES_COUNT).map(count_alerts));
        alert_counts.sort_unstable();
        let mean = alert_counts.iter().sum::<usize>() as f64 / SERIES_COUNT as f64;
        let percentile_95 = alert_counts[SERIES_COUNT * 95 / 100];
        println!(
            "spread {spread}: mean {mean}, 95% {percentile_95}, max {}",
            alert_counts[SERIES_COUNT - 1]
        );
        assert!(mean < 4.5 && percentile_95 <= 8, "spread {spread}: {alert_counts:?}");
    }
}

#[test]
fn truncated_files_alert_every_night_in_a_steady_series() {
    for (spread, seed) in
        [0.0, 0.02, 0.05].into_iter().flat_map(|spread| (0..100).map(move |seed| (spread, seed)))
    {
        let mut runs = simulate_series(spread, 60, seed);
        for (run, divisor) in runs[14..].iter_mut().zip([2, 2, 10, 3, 2, 5].iter().cycle()) {
            run.arcs /= divisor;
        }
        let alert_codes = collect_alert_codes(runs);
        assert!(
            alert_codes[14..].iter().all(|&code| code == Some(AlertCode::SizeJumped)),
            "{spread}, {seed}"
        );
    }
}

#[test]
fn keeps_tolerance_despite_alternating_broken_runs() {
    let is_halved = |day: i32| day % 2 == 1;
    let alert_codes = collect_alert_codes(
        (0..30).map(|day| create_run(day, if is_halved(day) { 5e5 } else { 1e6 }, 0.3)),
    );
    let expected = (0..30).map(|day| is_halved(day).then_some(AlertCode::SizeJumped));
    assert_eq!(alert_codes, Vec::from_iter(expected));
}

/// The days with an alert, when each character of `graphs` is a day's fingerprint.
fn find_stale_days(graphs: &str, accepted_day: Option<i32>) -> Vec<i32> {
    let runs = graphs.chars().zip(0..).map(|(graph, day)| RunMetrics {
        fingerprint: graph.into(),
        accepted: accepted_day == Some(day),
        ..create_run(day, 1e6, 0.3)
    });
    let is_stale = |&(code, _): &(_, i32)| code == Some(AlertCode::GraphUnchanged);
    collect_alert_codes(runs).into_iter().zip(0..).filter(is_stale).map(|(_, day)| day).collect()
}

#[test]
fn alerts_on_unchanged_graph_only_after_nightly_changes() {
    assert_eq!(find_stale_days("abcdddeff", None), [4, 5, 8]);
    for graphs in ["aaaaaaaa", "aabbccddee", "abacadaa", "abcc"] {
        assert_eq!(find_stale_days(graphs, None), [0; 0], "{graphs}");
    }
    // After one accepted Saturday, a graph that rests on weekends is quiet.
    assert_eq!(find_stale_days("abcdeeefghijjjklmnooo", Some(5)), [0; 0]);
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn merges_shard_sketches_and_round_trips_json(
        node_count in 2..40_000_u32,
        shard_count in 1..6_usize,
        endpoints in prop::collection::vec(any::<(u32, u32)>(), 0..20_000),
    ) {
        let job = create_job(2);
        let arcs = Vec::from_iter(endpoints.iter().map(|(from, to)| (from % node_count, to % node_count)));
        let graph = build_graph(node_count, &arcs, true, &job);
        let full_sketch = NodeSketch::from_graph(&graph, |_| true, &job).unwrap();
        let mut merged = NodeSketch::default();
        for shard in 0..shard_count {
            merged.merge_sketch(&NodeSketch::from_graph(&graph, |index| index % shard_count == shard, &job).unwrap());
        }
        prop_assert_eq!(&merged, &full_sketch);
        let json = serde_json::to_string(&full_sketch).unwrap();
        prop_assert_eq!(&serde_json::from_str::<NodeSketch>(&json).unwrap(), &full_sketch);
        let overlap = full_sketch.compute_overlap(&merged);
        prop_assert_eq!([overlap.matched_count, overlap.reversed_count], [node_count.min(128), 0]);
    }
}
