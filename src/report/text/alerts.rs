//! Text that describes a run's alerts and baseline.

use crate::history::{AlertCode, Baseline, Recorded};
use crate::util::text::format_count;

pub fn format_headline(recorded: &Recorded) -> String {
    let entry = &recorded.entry;
    let text = match entry.alerts.first().map(|alert| alert.code) {
        Some(AlertCode::SizeJumped) => "Alert: the graph's size has jumped",
        Some(AlertCode::DirectionChanged) => "Alert: the graph's direction has changed",
        Some(AlertCode::DegreesFlipped) => "Alert: the graph's arcs are reversed",
        Some(AlertCode::NodesReplaced) => "Alert: the graph's nodes are mostly others",
        Some(AlertCode::StrengthChanged) => "Alert: the graph's strength has changed",
        Some(AlertCode::ClusteringDrifted) => "Alert: the graph's clustering has drifted",
        Some(AlertCode::GraphUnchanged) => "Alert: the graph has not changed",
        Some(AlertCode::Other) => "Alert: the graph has changed",
        None if entry.accepted => "Accepted as the new baseline",
        None if entry.baseline.is_none() => "This run starts the baseline",
        None => "No alerts",
    };
    text.into()
}

/// The run's date, with its graph's name if the history has several.
pub fn format_label(recorded: &Recorded) -> String {
    let date = recorded.outcome().date.map(|date| date.to_string());
    Vec::from_iter(recorded.entry.source.iter().cloned().chain(date)).join(", ")
}

pub fn describe_baseline(recorded: &Recorded) -> String {
    match recorded.entry.baseline.filter(|_| !recorded.entry.accepted) {
        Some(baseline) => format!("Compared with {}.", describe_healthy_runs(&baseline)),
        None => "Later runs will be compared with this one.".into(),
    }
}

fn describe_healthy_runs(baseline: &Baseline) -> String {
    let runs = format_count(baseline.runs.into(), "healthy run");
    match (baseline.first_date, baseline.last_date) {
        (Some(first), Some(last)) if first == last => format!("{runs} of {first}"),
        (Some(first), Some(last)) => format!("{runs} from {first} to {last}"),
        (None, Some(last)) => format!("{runs} up to {last}"),
        _ => runs,
    }
}

pub fn suggest_next_step(recorded: &Recorded) -> Option<String> {
    let code = recorded.entry.alerts.first()?.code;
    if code == AlertCode::GraphUnchanged {
        return Some(
            "Check that the export ran. If the graph need not change every night, run again with \
             --accept."
                .into(),
        );
    }
    let advice = match code.is_of_size_or_identity() {
        true => "Check the input before you trust the figures below.",
        false => "Check the input, and cluster it again if it is valid.",
    };
    Some(format!(
        "{advice} If the change is intended, run again with --accept to make it the new baseline."
    ))
}
