//! Text that describes a comparison.

use super::run::format_advantage;
use super::{LabeledValue, TEST_COLUMNS, TextTable, build_test_row};
use crate::delta::{Comparison, Counted, Difference, Outcome};
use crate::report::numbers::{format_distinct, format_number};
use crate::util::text::format_thousands;

pub fn format_headline(comparison: &Comparison) -> String {
    let first = &comparison.first.graph.name;
    let is_previous_version =
        *first == comparison.second.graph.name && comparison.second.is_from_json();
    let second = match comparison.second.date {
        Some(date) if is_previous_version => format!("it was on {date}"),
        None if is_previous_version => "it was".into(),
        _ => comparison.second.format_dated_name(),
    };
    match comparison.verdict {
        Difference::MoreClustered => format!("{first} is more clustered than {second}"),
        Difference::LessClustered => format!("{first} is less clustered than {second}"),
        Difference::NoClearDifference => "No clear difference between the two graphs".into(),
        Difference::Untestable => "These graphs cannot be compared".into(),
    }
}

pub fn explain_verdict(comparison: &Comparison) -> String {
    let Some(values) = describe_values(comparison) else {
        return match comparison.uses_advantage() {
            true => "A bipartite graph is compared by its hidden links, and these results have too few, \
                     or unequal numbers of them.".into(),
            false => "One of them has no arcs, or too small a sample.".into(),
        };
    };
    // Rounded to six decimals, since 100 × 0.07 is not quite 7.
    let change = (1e8 * comparison.min_change).round() / 1e6;
    let has_same_size = comparison.first.graph.arcs == comparison.second.graph.arcs;
    let size_clause = if has_same_size { "" } else { ", beyond what the graphs' sizes explain" };
    let test = comparison.advantage_test.unwrap_or(comparison.excess_test.pooled);
    let conclusion = match comparison.verdict {
        Difference::NoClearDifference if test.rejects => {
            "They differ, but even the larger may be chance".into()
        }
        Difference::NoClearDifference => {
            format!("The samples do not show a change of more than {change}%{size_clause}")
        }
        _ => format!("The samples show a change of more than {change}%{size_clause}"),
    };
    format!("{values}. {conclusion}.")
}

/// The two values that the verdict rests on; `None` if the graphs cannot be compared.
fn describe_values(comparison: &Comparison) -> Option<String> {
    let Comparison { first, second, verdict, .. } = comparison;
    if *verdict == Difference::Untestable {
        return None;
    }
    let (measure, [first, second]) = if comparison.uses_advantage() {
        let values = [first.hidden_links?.advantage?, second.hidden_links?.advantage?];
        ("The hidden links' advantage", values.map(format_advantage))
    } else {
        let values = [first.excess_density?.mean, second.excess_density?.mean];
        ("Local density beyond what the degrees predict", format_distinct(values))
    };
    Some(format!("{measure} is {first} in the first and {second} in the second"))
}

pub fn collect_name_fields(comparison: &Comparison) -> [LabeledValue; 2] {
    [
        LabeledValue::new("First", comparison.first.format_dated_name()),
        LabeledValue::new("Second", comparison.second.format_dated_name()),
    ]
}

/// Returns a table of both graphs' metrics, with a column for each graph.
pub fn build_metrics_table(comparison: &Comparison) -> TextTable {
    let build_row = |label: &str, format_cell: fn(&Outcome) -> String| {
        vec![label.into(), format_cell(&comparison.first), format_cell(&comparison.second)]
    };
    let rows = [
        build_row("Verdict", |outcome| outcome.verdict.name().into()),
        build_row("Strength", |outcome| outcome.strength.name().into()),
        build_row("Hidden links' advantage", |outcome| {
            outcome
                .hidden_links
                .and_then(|test| test.advantage)
                .map_or("none".into(), format_advantage)
        }),
        build_row("Nodes", |outcome| format_thousands(outcome.graph.nodes)),
        build_row("Arcs", |outcome| format_thousands(outcome.graph.arcs)),
        build_row("Sampled nodes", |outcome| format_thousands(outcome.sampled_nodes)),
        build_row("Mean local density", |outcome| format_number(outcome.mean_local_density)),
        build_row("Excess over predicted", |outcome| {
            format_number(outcome.excess_density.map(|excess| excess.mean))
        }),
        build_row("Ratio to predicted", |outcome| format_number(outcome.degree_corrected.ratio)),
        build_row("δ (local / global − 1)", |outcome| format_number(outcome.delta)),
    ];
    TextTable::new(&["", "First", "Second"], rows)
}

pub fn build_tests_table(comparison: &Comparison) -> TextTable {
    let is_census = [&comparison.first, &comparison.second].map(Outcome::is_each_rep_a_census);
    let reps = is_census.contains(&false).then_some(comparison.first.settings.reps);
    let advantage_row = comparison.advantage_test.map(|pooled| {
        build_test_row("Advantage differs", &Counted { pooled, rejections: None }, None)
    });
    let rows = [
        build_test_row("Excess differs", &comparison.excess_test, reps),
        build_test_row("First δ is larger (δ test)", &comparison.delta_test, reps),
    ];
    TextTable::new(&TEST_COLUMNS, advantage_row.into_iter().chain(rows))
}
