//! Metadata about a conversion's input, stored in an optional section of the file.

use serde::{Deserialize, Serialize};

use super::file::Graph;
use super::format::layout::Section;
use crate::error::Result;
use crate::message::{Note, NoteCode, Setting, message};

/// A longer section is treated as corrupt, and is not read into memory.
const MAX_METADATA_BYTES: u64 = 1 << 20;

/// The contents of [`Section::Origin`], which are stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ConversionMetadata {
    /// Warnings about how the input was read.
    pub notes: Vec<Note>,
    /// Whether a typed table stored ids as strings, even those that look like numbers.
    pub text_ids: bool,
}

impl ConversionMetadata {
    /// Returns the metadata that still applies to `derived`, a sample or a shuffle of this graph.
    pub fn filter_for_derived_graph(mut self, derived: &Graph) -> Result<Self> {
        if derived.create_direction_note()?.is_none() {
            self.notes.retain(|note| note.code != NoteCode::NoReverseArcs);
        }
        Ok(self)
    }
}

impl Graph {
    /// The warnings from its conversion, such as that no arc has a reverse. Files from release 0.1
    /// store none, so theirs are derived from the counts.
    pub fn notes(&self) -> Result<Vec<Note>> {
        Ok(self.read_metadata()?.notes)
    }

    /// Returns whether the ids were strings, so that `"7"` must not be returned as 7.
    #[doc(hidden)]
    pub fn has_text_ids(&self) -> Result<bool> {
        Ok(self.read_metadata()?.text_ids)
    }

    pub(crate) fn read_metadata(&self) -> Result<ConversionMetadata> {
        let create_error = || self.create_corruption_error("its notes cannot be read");
        match self.header.get_extent(Section::Origin).bytes {
            0 => Ok(ConversionMetadata {
                notes: Vec::from_iter(self.create_direction_note()?),
                text_ids: false,
            }),
            1..=MAX_METADATA_BYTES => {
                let json = self.read_section(Section::Origin)?;
                serde_json::from_slice(&json).map_err(|_| create_error())
            }
            _ => Err(create_error()),
        }
    }

    /// Returns a note if the graph may have been read as directed by mistake. Bipartite graphs get
    /// none, since their arcs cannot have a reverse.
    pub(crate) fn create_direction_note(&self) -> Result<Option<Note>> {
        if self.arcs() == 0 || self.header.mutual_arc_count > 0 || self.is_two_sided() {
            return Ok(None);
        }
        // A single arc is trivially bipartite, so it is no evidence.
        if self.arcs() > 1 && self.arcs_join_two_sides()? {
            return Ok(None);
        }
        let text = message![
            "No arc has a reverse. If each undirected edge is listed once, give ",
            Setting::UNDIRECTED,
            "."
        ];
        Ok(Some(Note::new(NoteCode::NoReverseArcs, text)))
    }
}
