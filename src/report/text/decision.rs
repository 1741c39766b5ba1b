//! Text that describes a run's recommendation: the headline, the evidence for it, and the next
//! step.

use super::{Severity, format_command_line, format_graph_argument, has_note};
use crate::delta::{Outcome, Strength, Verdict};
use crate::link_prediction::compute_max_pairs;
use crate::message::NoteCode;
use crate::report::numbers::format_distinct;
use crate::util::text::format_count;

/// A ratio below this may be statistically significant, but is described as slight.
const MIN_SUBSTANTIAL_RATIO: f64 = 1.1;

/// What the user should conclude.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recommendation {
    Strong,
    Moderate,
    Weak,
    /// The densities show structure, but the hidden links rule out much of it.
    TrianglesOnly,
    DegreesOnly,
    NoStructure,
    /// The hidden links show nothing, but there are too few links to connect the nodes.
    Disconnected,
    /// Links follow degrees, as they do both under time order and in faint, unequal blocks.
    DegreeMixing,
    /// The densities show structure, and the hidden links cannot say how strong it is.
    Unmeasured(UndecidedReason),
    Undecided(UndecidedReason),
    Untestable,
}

/// Why the hidden links give no strength.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UndecidedReason {
    /// The test was skipped with `--pairs 0`.
    Skipped,
    /// The graph has too few links for the requested pairs.
    TooSmall,
    /// Nearly every swap would repeat a link, as in a star or a nearly complete graph.
    NoSwaps,
    TooFewPairs,
}

fn select_recommendation(outcome: &Outcome) -> Recommendation {
    let has_triangles = outcome.has_excess_triangles();
    match outcome.strength {
        Strength::Strong => Recommendation::Strong,
        Strength::Moderate => Recommendation::Moderate,
        Strength::Weak => Recommendation::Weak,
        Strength::None if has_note(&outcome.notes, NoteCode::DegreeMixing) => {
            Recommendation::DegreeMixing
        }
        Strength::None if has_triangles => Recommendation::TrianglesOnly,
        Strength::None if count_min_components(outcome) > 1 => Recommendation::Disconnected,
        Strength::None if outcome.verdict == Verdict::ExplainedByDegrees => {
            Recommendation::DegreesOnly
        }
        Strength::None => Recommendation::NoStructure,
        Strength::Undecided if outcome.verdict == Verdict::Untestable => Recommendation::Untestable,
        Strength::Undecided if has_triangles => {
            Recommendation::Unmeasured(find_undecided_reason(outcome))
        }
        Strength::Undecided => Recommendation::Undecided(find_undecided_reason(outcome)),
    }
}

/// Returns a lower bound on the number of connected components.
fn count_min_components(outcome: &Outcome) -> u64 {
    let graph = &outcome.graph;
    graph.nodes.saturating_sub(if graph.directed { graph.arcs } else { graph.arcs / 2 })
}

fn find_undecided_reason(outcome: &Outcome) -> UndecidedReason {
    let Some(test) = outcome.hidden_links else { return UndecidedReason::Skipped };
    let graph = &outcome.graph;
    let link_count = if graph.directed { graph.arcs } else { graph.arcs / 2 };
    let requested_pairs = outcome.settings.pairs;
    let is_yield_low = test.pairs < requested_pairs / 10;
    if compute_max_pairs(link_count) < requested_pairs.into() {
        UndecidedReason::TooSmall
    } else if is_yield_low {
        UndecidedReason::NoSwaps
    } else {
        UndecidedReason::TooFewPairs
    }
}

pub fn format_headline(outcome: &Outcome) -> &'static str {
    match select_recommendation(outcome) {
        Recommendation::Strong => "Worth clustering: the structure is strong",
        Recommendation::Moderate => "Probably worth clustering: the structure is moderate",
        Recommendation::Weak => "Clustering is unlikely to pay: the structure is weak",
        Recommendation::TrianglesOnly => "There is structure, but clustering is unlikely to pay",
        Recommendation::DegreesOnly => "No reason to cluster: degrees explain the dense spots",
        Recommendation::NoStructure => "No reason to cluster: no structure was found",
        Recommendation::DegreeMixing => "The only structure found is that similar degrees link",
        Recommendation::Disconnected => "No structure was found beyond the separate components",
        Recommendation::Unmeasured(UndecidedReason::TooSmall) => {
            "There is structure, but the graph is too small to tell how strong"
        }
        Recommendation::Unmeasured(_) => "There is structure, but its strength is undecided",
        Recommendation::Undecided(UndecidedReason::TooSmall) => "This graph is too small to tell",
        Recommendation::Undecided(_) => "Undecided: no structure was found, but none is ruled out",
        Recommendation::Untestable => "This graph cannot be tested",
    }
}

pub fn get_severity(outcome: &Outcome) -> Severity {
    match select_recommendation(outcome) {
        Recommendation::Strong => Severity::Good,
        Recommendation::Moderate => Severity::Fair,
        Recommendation::Weak | Recommendation::TrianglesOnly => Severity::Warning,
        _ => Severity::Neutral,
    }
}

/// Describes the results of the tests.
pub fn explain_verdict(outcome: &Outcome) -> String {
    if select_recommendation(outcome) == Recommendation::Untestable {
        let cause =
            if outcome.graph.arcs == 0 { "It has no arcs." } else { "Its sample is too small." };
        return cause.into();
    }
    Vec::from_iter(describe_hidden_links(outcome).into_iter().chain(describe_triangles(outcome)))
        .join(" ")
}

fn describe_hidden_links(outcome: &Outcome) -> Option<String> {
    let advantage = outcome.hidden_links?.advantage?;
    Some(format!(
        "From the rest of the graph, a hidden link is told from a false one {:.0}% of the time; \
         guessing gives 50%.",
        50.0 * (1.0 + advantage)
    ))
}

fn describe_triangles(outcome: &Outcome) -> Option<String> {
    if outcome.two_sided {
        let text = "The graph is bipartite, like users and items, so it has no triangles to test.";
        return Some(text.into());
    }
    outcome.delta?;
    let ratio = outcome.degree_corrected.ratio.filter(|_| outcome.has_excess_triangles());
    Some(match ratio {
        Some(ratio) if ratio < MIN_SUBSTANTIAL_RATIO => {
            "Triangles are only slightly more common than the degrees predict.".into()
        }
        Some(ratio) => {
            let [ratio, _] = format_distinct([ratio, 1.0]);
            format!("Triangles are {ratio} times as common as the degrees predict.")
        }
        None if outcome.has_excess_triangles() => {
            "There are triangles where the degrees predict none.".into()
        }
        None if outcome.delta_test.pooled.rejects => {
            "Triangles are common, but not clearly more so than the degrees predict.".into()
        }
        None if outcome.triangle_share == Some(0.0) => "No triangle was found.".into(),
        None => "Triangles are not clearly more common than chance makes them.".into(),
    })
}

/// The command that carries out the next step, if there is one.
pub fn suggest_next_command(outcome: &Outcome) -> Option<String> {
    let graph = &outcome.graph;
    matches!(
        select_recommendation(outcome),
        Recommendation::Strong | Recommendation::Moderate | Recommendation::DegreeMixing
    )
    .then(|| {
        let arguments =
            ["delta-cluster".into(), format_graph_argument(graph), "communities.csv".into()];
        format_command_line(&[&arguments[..], &graph.read_flags].concat())
    })
}

pub fn suggest_next_step(outcome: &Outcome) -> Option<String> {
    let text = match select_recommendation(outcome) {
        Recommendation::Strong | Recommendation::Moderate
            if has_note(&outcome.notes, NoteCode::FewFarLinks) =>
        {
            "Cluster it. That checks whether the borders are real, or arbitrary as in a road map:"
        }
        Recommendation::Strong => "Cluster it, and expect clear communities:",
        Recommendation::Moderate => "Cluster it, and expect communities with blurred borders:",
        Recommendation::Weak | Recommendation::TrianglesOnly => {
            "Expect a clustering to be mostly noise, whatever its modularity. If links have \
             weights or dates, keep the strong or recent ones and test again."
        }
        Recommendation::DegreesOnly | Recommendation::NoStructure => {
            "Skip clustering: a method would still return groups, but they would be noise or \
             very faint."
        }
        Recommendation::DegreeMixing => "A clustering checks whether the groups go beyond degrees:",
        Recommendation::Disconnected => {
            let components = format_count(count_min_components(outcome), "connected component");
            return Some(format!(
                "Take the components as the groups: with fewer links than nodes, the graph has at \
                 least {components}."
            ));
        }
        Recommendation::Unmeasured(reason) | Recommendation::Undecided(reason) => match reason {
            UndecidedReason::Skipped => {
                "Run without --pairs 0, which leaves out the test of strength."
            }
            UndecidedReason::TooSmall => {
                "Draw it or cluster it, and judge by eye: at this size both are quick."
            }
            UndecidedReason::NoSwaps => {
                "Look at the hubs first: the degrees fix nearly every link, which leaves little \
                 for clusters to explain."
            }
            UndecidedReason::TooFewPairs => {
                let suggested_pairs = outcome.settings.pairs.saturating_mul(4);
                let suggested_pairs = suggested_pairs.clamp(
                    crate::link_prediction::DEFAULT_PAIRS,
                    crate::link_prediction::MAX_PAIRS,
                );
                return Some(format!("Hide more links, with --pairs {suggested_pairs}."));
            }
        },
        Recommendation::Untestable => return None,
    };
    Some(text.into())
}
