//! Warnings and hints attached to a result.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Message, message};

/// A warning or remark about a result, with a suggested fix if there is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// The kind of note. Scripts should test this field, since the message text may change.
    pub code: NoteCode,
    /// The message text.
    pub message: Message,
}

/// The kinds of [`Note`]. JSON uses kebab case, such as `no-reverse-arcs`, and codes are never
/// renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteCode {
    // Reading
    /// A directed graph has no mutual arcs, so it may be an undirected one.
    NoReverseArcs,
    /// A first row that was read as data could be a header.
    PossibleHeader,
    /// A first row that was read as an edge could be the counts of nodes and rows.
    PossibleSizeLine,
    /// A few ids are non-numeric while the others are integers.
    StrayNames,
    /// Rows that start with a comment prefix were read as edges.
    MarkedRows,
    /// The header row is repeated later in the file.
    RepeatedHeader,
    /// Ids were written as floats.
    FloatIds,
    /// A file has fewer rows than its comments declare.
    FewerRowsThanDeclared,
    /// A word such as `NULL` became a node.
    MissingValueAsNode,
    /// A node list has several columns that could be the class.
    NoClassColumn,
    /// A node list omits nodes of the edge list.
    UnlistedNodes,
    /// Spill files were written to a memory-backed directory.
    SpilledToMemory,
    /// An exported edge list cannot represent the entire graph.
    LeftOutOfEdgeList,

    // Testing
    /// The graph has no arcs.
    NoArcs,
    /// The sample is too small for a test.
    SampleTooSmall,
    /// Every node was measured.
    Census,
    /// Every sampled node has the same density.
    ConstantDensity,
    /// The intervals may have less than their nominal coverage.
    UnreliableIntervals,
    /// The graph is spatial, or nearly disconnected.
    FewFarLinks,
    /// The advantage is from the test without degree strata.
    GroupsDifferInDegree,
    /// Nodes link mostly to nodes of similar degree, which may or may not be communities.
    DegreeMixing,
    /// The paper's test favours the other graph.
    PaperTestDisagrees,
    /// One graph of a comparison is directed, and the other is not.
    DirectionsDiffer,
    /// The comparison is with a stored result.
    EarlierResult,

    // Histories
    /// The graph's size or identity is not that of the run that it is compared with.
    GraphChanged,
    /// The history has runs of other graphs only.
    OtherSources,
    /// The baseline was measured with other settings.
    SettingsChanged,
    /// An interrupted write left the last line of a file of results incomplete.
    TornLine,

    // Clustering
    /// Nodes without links are communities of their own.
    IsolatedNodes,
    /// The held-out modularity comes from the nodes' degrees or the links' order.
    DegreesOrOrder,
    /// The communities are components or stars, or were found only with the hidden links.
    NotCheckable,
    /// A label file contains nodes that are not in the graph.
    UnknownNodes,

    // Estimating and sampling
    /// Only lower bounds could be estimated.
    LowerBounds,
    /// The true values were not counted.
    TruthNotCounted,
    /// Walks reach only part of the graph.
    ComponentsNotReached,
    /// The model has no eigenvector centrality.
    NoEigenvector,
    /// The eigenvector centrality did not converge.
    EigenvectorUnsettled,
    /// Some groups of the model cannot reach others.
    ReducibleModel,
    /// Some classes have too few seeds.
    FewSeeds,
    /// Some pairs of classes were not seen in the sample.
    UnestimatedPairs,
    /// A sample has fewer nodes than requested.
    SampleFallsShort,

    /// The note was stored without a code, or with one from a later release.
    #[serde(other)]
    Other,
}

impl Note {
    pub(crate) fn new(code: NoteCode, message: impl Into<Message>) -> Self {
        Self { code, message: message.into() }
    }

    /// Returns this note prefixed with `name`, the file or graph that it refers to.
    pub(crate) fn with_name_prefix(&self, name: &str) -> Self {
        Self::new(self.code, message![name, ": ", self.message.clone()])
    }

    /// Returns the text with options as command-line flags, as in program output and JSON.
    pub fn with_flags(&self) -> String {
        self.message.with_flags()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

/// Serializes a result's notes as two JSON arrays: texts in `notes` and codes in `note_codes`.
/// Apply it to a field with `#[serde(flatten, with = "crate::message::with_codes")]`.
pub(crate) mod with_codes {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Note, NoteCode};

    #[derive(Serialize, Deserialize)]
    struct NoteColumns {
        notes: Vec<String>,
        #[serde(default)]
        note_codes: Vec<NoteCode>,
    }

    pub fn serialize<S: Serializer>(notes: &[Note], serializer: S) -> Result<S::Ok, S::Error> {
        let columns = NoteColumns {
            notes: notes.iter().map(Note::with_flags).collect(),
            note_codes: notes.iter().map(|note| note.code).collect(),
        };
        columns.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Note>, D::Error> {
        let columns = NoteColumns::deserialize(deserializer)?;
        let codes = columns.note_codes.into_iter().chain(std::iter::repeat(NoteCode::Other));
        Ok(codes.zip(columns.notes).map(|(code, text)| Note::new(code, text)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::Setting;

    #[derive(Debug, Serialize, Deserialize)]
    struct NoteContainer {
        #[serde(flatten, with = "with_codes")]
        notes: Vec<Note>,
    }

    #[test]
    fn serializes_note_texts_and_codes() {
        let notes = vec![Note::new(NoteCode::FewSeeds, message!["Raise ", Setting::REPS])];
        assert_eq!(
            serde_json::to_string(&NoteContainer { notes }).unwrap(),
            r#"{"notes":["Raise --reps"],"note_codes":["few-seeds"]}"#
        );
    }

    #[test]
    fn deserializes_missing_and_unknown_codes() {
        for json in [r#"{"notes":["a"]}"#, r#"{"notes":["a"],"note_codes":["not-yet-known"]}"#] {
            let parsed: NoteContainer = serde_json::from_str(json).unwrap();
            assert_eq!(parsed.notes, [Note::new(NoteCode::Other, "a")]);
        }
    }
}
