//! Alerts: the ways in which a run can deviate from its baseline, with the two compared values.

use serde::{Deserialize, Serialize};

use crate::delta::Strength;

/// One deviation of a run from the baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// The kind of alert. Scripts should test this, since `message` may change.
    pub code: AlertCode,
    /// What the two values measure.
    pub measure: Measure,
    /// The baseline's value.
    pub baseline: AlertValue,
    /// This run's value.
    pub value: AlertValue,
    /// The alert as a sentence.
    pub message: String,
}

/// The kinds of [`Alert`]. JSON formats them as `size-jumped`, and they are never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AlertCode {
    /// The node count or arc count has changed sharply.
    SizeJumped,
    /// The graph became directed or undirected, or its arcs gained or lost their reverses.
    DirectionChanged,
    /// In- and out-degrees were exchanged, as when the columns are swapped.
    DegreesFlipped,
    /// Most names are new, or belong to other nodes than they did.
    NodesReplaced,
    /// The strength has changed by more than sampling error explains.
    StrengthChanged,
    /// The excess density or the hidden links' advantage has moved.
    ClusteringDrifted,
    /// A graph that changed on each recent night is the same as on the previous one.
    GraphUnchanged,
    /// The alert was stored by a later release.
    #[serde(other)]
    Other,
}

impl AlertCode {
    /// The name that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::SizeJumped => "size-jumped",
            Self::DirectionChanged => "direction-changed",
            Self::DegreesFlipped => "degrees-flipped",
            Self::NodesReplaced => "nodes-replaced",
            Self::StrengthChanged => "strength-changed",
            Self::ClusteringDrifted => "clustering-drifted",
            Self::GraphUnchanged => "graph-unchanged",
            Self::Other => "other",
        }
    }

    /// Whether it suggests a broken or different input, and not a change in clustering.
    pub fn is_of_size_or_identity(self) -> bool {
        !self.is_of_clustering() && self != Self::GraphUnchanged
    }

    pub(crate) fn is_of_clustering(self) -> bool {
        matches!(self, Self::StrengthChanged | Self::ClusteringDrifted)
    }
}

/// What an alert's values measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// The number of nodes.
    Nodes,
    /// The number of arcs.
    Arcs,
    /// Whether the graph is directed.
    Directed,
    /// The fraction of arcs whose reverse is also an arc.
    Reciprocity,
    /// The fraction of nodes whose arcs have the same direction as in the last healthy run, among
    /// those for which that can be determined.
    DirectionKept,
    /// The fraction of nodes whose names the last healthy run had.
    NamesKept,
    /// The fraction of those nodes that have retained a first neighbour.
    NeighborsKept,
    /// The mean density beyond what the degrees predict.
    Excess,
    /// The hidden links' advantage.
    Advantage,
    /// The strength.
    Strength,
    /// Whether the graph differs from the previous night's.
    Changed,
    /// The alert was stored by a later release.
    #[serde(other)]
    Other,
}

/// The value of a [`Measure`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum AlertValue {
    /// A boolean.
    Flag(bool),
    /// A count.
    Count(u64),
    /// A fraction or another real number.
    Figure(f64),
    /// A strength.
    Strength(Strength),
}

/// Formats `fraction` as an integer percentage, for an alert's message.
pub(super) fn format_integer_percent(fraction: f64) -> String {
    format!("{:.0}%", 100.0 * fraction)
}

/// Returns `fell by 26%` or `rose by 40%`, or only the verb if the relative change is undefined.
pub(super) fn describe_change(previous: f64, current: f64) -> String {
    let verb = if current < previous { "fell" } else { "rose" };
    if previous > 0.0 && current >= 0.0 {
        format!("{verb} by {}", format_integer_percent((current / previous - 1.0).abs()))
    } else {
        verb.into()
    }
}
