//! A run's statistics, under the labels that the terminal summary and the HTML report share.

use super::{
    LabeledValue, TEST_COLUMNS, TextTable, build_test_row, describe_graph_size, format_yes_no, row,
};
use crate::delta::{Outcome, Strength};
use crate::link_prediction::MIN_PAIRS;
use crate::report::numbers::{
    format_distinct, format_number, format_p_value, format_percent, format_range,
};
use crate::util::text::{format_count, format_thousands};

impl Outcome {
    /// The JSON of a result has neither its reps nor its distribution of densities.
    pub(in crate::report) fn is_from_json(&self) -> bool {
        self.trials.is_empty()
    }
}

/// The graph, the sample and the effect sizes, each under a label.
pub fn collect_fields(outcome: &Outcome) -> Vec<LabeledValue> {
    let graph = &outcome.graph;
    let size = describe_graph_size(graph.nodes, graph.arcs, graph.directed);
    let fields = [
        ("Graph", Some(format!("{}: {size}", graph.name))),
        ("Advantage", describe_advantage(outcome)),
        ("Measured", Some(describe_sample(outcome))),
        ("Density", describe_density(outcome)),
        ("Excess", describe_excess(outcome)),
        ("δ", describe_delta(outcome)),
    ];
    fields.into_iter().filter_map(|(label, text)| Some(LabeledValue::new(label, text?))).collect()
}

/// An advantage, to the digits that its interval supports.
pub fn format_advantage(advantage: f64) -> String {
    // Adding 0 turns −0 into 0.
    format!("{:.2}", (100.0 * advantage).round() / 100.0 + 0.0)
}

fn describe_advantage(outcome: &Outcome) -> Option<String> {
    let test = outcome.hidden_links.filter(|_| outcome.graph.arcs > 0)?;
    let pairs = format_count(test.pairs.into(), "pair");
    let Some((advantage, [low, high])) = test.advantage.zip(test.interval) else {
        return Some(format!(
            "unknown: {pairs} of links could be hidden, and the test needs {MIN_PAIRS}"
        ));
    };
    let [advantage, low, high] = [advantage, low, high].map(format_advantage);
    Some(format!(
        "{advantage} (95%: {low} to {high}); weak from {}, moderate {}, strong {}",
        Strength::WEAK_ADVANTAGE,
        Strength::MODERATE_ADVANTAGE,
        Strength::STRONG_ADVANTAGE
    ))
}

fn describe_sample(outcome: &Outcome) -> String {
    let settings = &outcome.settings;
    let size = format_count(settings.sample_size.into(), "node");
    let nodes = match settings.reps {
        _ if outcome.is_each_rep_a_census() => format!("all {size}"),
        1 => {
            let percentage =
                format_percent(outcome.sampled_nodes as f64 / outcome.graph.nodes as f64);
            format!("a sample of {size} ({percentage})")
        }
        reps => format!(
            "{} of {size}, {} distinct",
            format_count(reps.into(), "rep"),
            format_thousands(outcome.sampled_nodes)
        ),
    };
    match outcome.hidden_links.filter(|test| test.advantage.is_some()) {
        Some(test) => {
            format!("{nodes}; {} of hidden links", format_count(test.pairs.into(), "pair"))
        }
        None => nodes,
    }
}

/// Whether the run has densities to display.
pub fn has_densities(outcome: &Outcome) -> bool {
    outcome.delta.is_some() && !outcome.two_sided
}

fn describe_density(outcome: &Outcome) -> Option<String> {
    let mean = outcome.mean_local_density.filter(|_| has_densities(outcome))?;
    let neighbors = match outcome.settings.neighbors {
        crate::Neighbors::Out if outcome.graph.directed => "successors",
        crate::Neighbors::In if outcome.graph.directed => "predecessors",
        _ => "neighbours",
    };
    let [mean, _] = format_distinct([mean, outcome.graph.density?]);
    let percentage = format_percent(outcome.triangle_share?);
    Some(format!("{mean} among a node's {neighbors}; {percentage} of nodes are in a triangle"))
}

fn describe_excess(outcome: &Outcome) -> Option<String> {
    let excess = format_number(outcome.excess_density.filter(|_| has_densities(outcome))?.mean);
    let ratio = outcome.degree_corrected.ratio.map(|ratio| {
        let [ratio, _] = format_distinct([ratio, 1.0]);
        format!(
            "; ratio {ratio}{}",
            format_interval(outcome, outcome.degree_corrected.ratio_interval)
        )
    });
    Some(format!("{excess} over what degrees predict{}", ratio.unwrap_or_default()))
}

fn describe_delta(outcome: &Outcome) -> Option<String> {
    let delta = format_number(outcome.delta.filter(|_| has_densities(outcome))?);
    let [_, global] = format_distinct([outcome.mean_local_density?, outcome.graph.density?]);
    // If no triangle was seen, the interval shrinks to a point, so the Poisson bound is shown.
    let interval_text = match outcome.delta_limit {
        Some(limit) if outcome.triangle_share == Some(0.0) && !outcome.is_census() => {
            format!(" (at most {})", format_number(limit))
        }
        _ => format_interval(outcome, outcome.delta_interval),
    };
    Some(format!("{delta}{interval_text}: density / the graph's {global}, less 1"))
}

fn format_interval(outcome: &Outcome, bounds: Option<[f64; 2]>) -> String {
    match bounds {
        _ if outcome.is_census() => " (exact)".into(),
        Some(bounds) if outcome.interval_reliable => format!(" (95%: {})", format_range(bounds)),
        Some(bounds) => format!(" (roughly {})", format_range(bounds)),
        None => String::new(),
    }
}

/// The tests that were run.
pub fn build_tests_table(outcome: &Outcome) -> Option<TextTable> {
    let mut rows = Vec::new();
    if let Some(test) = outcome.hidden_links.filter(|test| test.advantage.is_some()) {
        let name = "Hidden links are predictable";
        rows.push(row![name, format_yes_no(test.rejects), format_p_value(test.log10_p), "", ""]);
    }
    if outcome.delta.is_some() {
        let reps = (!outcome.is_each_rep_a_census()).then_some(outcome.settings.reps);
        rows.push(build_test_row("Denser than chance (δ test)", &outcome.delta_test, reps));
        rows.push(build_test_row(
            "Denser than degrees predict",
            &outcome.degree_corrected.test,
            reps,
        ));
    }
    (!rows.is_empty()).then(|| TextTable::new(&TEST_COLUMNS, rows))
}
