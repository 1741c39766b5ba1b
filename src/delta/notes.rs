//! Warnings and caveats about a run's result.

use super::Outcome;
use super::totals::{MIN_RELIABLE_NON_ZERO_COUNT, RunTotals};
use crate::message::{Note, NoteCode, Setting, message};
use crate::util::text::format_count;

pub(super) fn collect_run_notes(outcome: &Outcome, totals: &RunTotals) -> Vec<Note> {
    if outcome.graph.arcs == 0 {
        return vec![Note::new(NoteCode::NoArcs, "The graph has no arcs.")];
    }
    let mut notes = collect_sample_notes(outcome, totals.pooled.in_triangles);
    if totals.votes.is_some_and(|votes| votes.has_degree_groups()) {
        let text = "The groups differ in degree, so the advantage is from the test without degree \
                    strata. Ranges of degree that link mostly among themselves count as groups.";
        notes.push(Note::new(NoteCode::GroupsDifferInDegree, text));
    }
    let has_degree_mixing = totals.votes.is_some_and(|votes| votes.has_degree_mixing());
    if has_degree_mixing && !outcome.strength.is_worth_clustering() {
        let text = "Nodes link mostly to nodes of similar degree. Time order has that effect, and \
                    so do faint groups that differ in degree.";
        notes.push(Note::new(NoteCode::DegreeMixing, text));
    }
    let is_localized =
        totals.votes.is_some_and(|votes| votes.get_reported().is_localized(outcome.graph.nodes));
    if is_localized && outcome.strength.is_worth_clustering() {
        let text = "Few links reach far. Either the groups are nearly separate, or the graph is \
                    spatial like a road map, which splits cheaply but at arbitrary borders.";
        notes.push(Note::new(NoteCode::FewFarLinks, text));
    }
    notes
}

fn collect_sample_notes(outcome: &Outcome, in_triangles: u64) -> Vec<Note> {
    let settings = &outcome.settings;
    if outcome.delta.is_none() {
        let size = format_count(settings.sample_size.into(), "node");
        let text = message![
            format!("A sample of {size} is too small: a test of densities needs 2. Raise "),
            Setting::FRACTION,
            " or ",
            Setting::SAMPLE_SIZE,
            "."
        ];
        return vec![Note::new(NoteCode::SampleTooSmall, text)];
    }
    let mut notes = Vec::new();
    if outcome.is_each_rep_a_census() && settings.reps > 1 {
        let text = "Every rep is the same census of all nodes, so it was computed once.";
        notes.push(Note::new(NoteCode::Census, text));
    }
    if outcome.sd_local_density == Some(0.0) && in_triangles > 0 {
        let text = "Every measured node has the same density, so there is no t; p is a bound.";
        notes.push(Note::new(NoteCode::ConstantDensity, text));
    }
    // A bipartite graph has no triangles, so a larger sample would not help.
    if !outcome.interval_reliable && !outcome.two_sided {
        let cause = match in_triangles {
            MIN_RELIABLE_NON_ZERO_COUNT.. => "the sample is constant".into(),
            0 => "no sampled node is in a triangle".into(),
            node_count => {
                format!("triangles were found at only {}", format_count(node_count, "sampled node"))
            }
        };
        let text = message![
            format!("The intervals of the densities are unreliable: {cause}. Raise "),
            Setting::REPS,
            " or ",
            Setting::FRACTION,
            "."
        ];
        notes.push(Note::new(NoteCode::UnreliableIntervals, text));
    }
    notes
}
