//! Deciding what the columns of a node list are.

use super::{TableSample, names};
use crate::error::{Error, Result};
use crate::message::{Note, NoteCode, Setting, message};
use crate::util::text::get_base_name;

/// The column indices of a node list.
#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct NodeLayout {
    pub node: usize,
    pub side: Option<usize>,
    pub class: Option<usize>,
}

impl NodeLayout {
    /// The nodes are in the first column, and a class in the only other one or in `class_column`.
    /// In the table of a clustering, the class is `community`.
    pub fn infer_layout(
        sample: &TableSample,
        class_column: Option<&str>,
        is_bipartite: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let mut columns = Vec::from_iter(sample.iter_display_order());
        // An unnamed index contains the nodes, unless the next column is `id`, or an R vector's
        // `x`.
        if let [index, next, ref others @ ..] = columns[..] {
            let name = &sample.columns[next].name;
            let contains_nodes = names::is_identifier(name) || others.is_empty() && name == b"x";
            if sample.is_unnamed_index(index) && contains_nodes {
                columns.remove(0);
            }
        }
        let node = *columns.first().ok_or_else(|| sample.create_error("it has no columns"))?;
        let side = match sample.find_column_by_name("side") {
            None if is_bipartite => return Err(create_missing_side_error(sample)),
            side => side.filter(|_| is_bipartite),
        };
        columns.retain(|&column| column != node && Some(column) != side);
        let community = sample
            .find_column_by_name("community")
            .filter(|&column| column != node && sample.find_column_by_name("parent").is_some());
        let class = match (class_column, &columns[..]) {
            (Some(name), _) => {
                Some(sample.resolve_column_preferring_label(name, Setting::CLASS_COLUMN)?)
            }
            (None, []) => None,
            (None, &[only]) => Some(only),
            (None, _) if community.is_some() => community,
            (None, _) => {
                let width = sample.columns.len();
                let text = message![
                    format!(
                        "{} has {width} columns, so no classes were read. ",
                        get_base_name(&sample.file)
                    ),
                    Setting::CLASS_COLUMN,
                    " picks one."
                ];
                notes.push(Note::new(NoteCode::NoClassColumn, text));
                None
            }
        };
        sample.check_id_column(node)?;
        side.into_iter()
            .chain(class)
            .try_for_each(|column| sample.check_readable_column(column))?;
        Ok(Self { node, side, class })
    }

    pub fn get_used_columns(&self) -> Vec<usize> {
        let mut columns =
            Vec::from_iter([self.node].into_iter().chain(self.side).chain(self.class));
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

fn create_missing_side_error(sample: &TableSample) -> Error {
    sample.create_error(
        "the graph is bipartite, so its node list needs a column called side, with 1 for the \
         sources' side and 2 for the targets'",
    )
}
