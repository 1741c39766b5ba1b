//! Metadata in the comments above a file's data: Matrix Market, KONECT and SNAP.

use crate::error::Result;
use crate::input::direction::DeclaredDirection;
use crate::input::text::fields::{is_line_end, strip_comment_prefix};
use crate::input::text::head::FileHead;

/// A declaration lies within this many bytes of its line's start.
const MAX_LINE_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HeaderConvention {
    /// `value_columns` is the number of columns per matrix value.
    MatrixMarket {
        value_columns: usize,
    },
    /// In a dynamic file, a row adds an edge or removes one.
    Konect {
        is_dynamic: bool,
    },
    Snap,
}

impl HeaderConvention {
    pub fn get_name(self) -> &'static str {
        match self {
            Self::MatrixMarket { .. } => "Matrix Market",
            Self::Konect { .. } => "KONECT",
            Self::Snap => "SNAP",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct DeclaredMetadata {
    pub convention: Option<HeaderConvention>,
    pub direction: DeclaredDirection,
    /// SNAP's count of edges, which is not always its count of rows.
    pub edge_count: Option<u64>,
    /// The last comment that contains only numbers: KONECT's counts, or a matrix's size line.
    pub counts: Vec<u64>,
}

impl DeclaredMetadata {
    /// Reads the comments at the top of a file.
    pub fn parse_comments(head: &FileHead<'_>) -> Result<Self> {
        let lines =
            head.text.split(|&byte| is_line_end(byte)).filter(|line| !line.trim_ascii().is_empty());
        let mut declared = Self {
            convention: None,
            direction: DeclaredDirection::Directed,
            edge_count: None,
            counts: Vec::new(),
        };
        for (index, line) in
            lines.take_while(|line| strip_comment_prefix(line).is_some()).enumerate()
        {
            let line =
                String::from_utf8_lossy(&line[..line.len().min(MAX_LINE_BYTES)]).to_lowercase();
            let is_delimiter = |c: char| c.is_whitespace() || ":,;".contains(c);
            let words = line.trim_start_matches([' ', '#', '%']).split(is_delimiter);
            let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            let may_be_konect = index == 0 && line.starts_with('%');
            let konect = HeaderConvention::Konect { is_dynamic: words.get(1) == Some(&"dynamic") };
            match words[..] {
                ["matrixmarket", "matrix", "coordinate", field, symmetry] => {
                    let value_columns = match field {
                        "pattern" => 0,
                        "complex" => 2,
                        _ => 1,
                    };
                    let direction = match symmetry {
                        "general" => DeclaredDirection::Directed,
                        "symmetric" | "skew-symmetric" | "hermitian" => {
                            DeclaredDirection::Undirected
                        }
                        _ => {
                            return Err(head.create_error(
                                None,
                                format!("unknown Matrix Market symmetry \"{symmetry}\""),
                            ));
                        }
                    };
                    declared.set_convention(
                        HeaderConvention::MatrixMarket { value_columns },
                        direction,
                    );
                }
                ["matrixmarket", ..] if index == 0 => {
                    return Err(head.create_error(
                        None,
                        "only Matrix Market's \"matrix coordinate\" form lists edges; save it as \
                         a sparse matrix",
                    ));
                }
                ["sym", ..] if may_be_konect => {
                    declared.set_convention(konect, DeclaredDirection::Undirected)
                }
                ["asym", ..] if may_be_konect => {
                    declared.set_convention(konect, DeclaredDirection::Directed)
                }
                ["bip", ..] if may_be_konect => {
                    declared.set_convention(konect, DeclaredDirection::Bipartite)
                }
                ["undirected", "graph", ..] => {
                    declared.set_convention(HeaderConvention::Snap, DeclaredDirection::Undirected)
                }
                ["directed", "graph", ..] => {
                    declared.set_convention(HeaderConvention::Snap, DeclaredDirection::Directed)
                }
                ["nodes", _, "edges", edge_count] => declared.edge_count = edge_count.parse().ok(),
                [] => {}
                _ => {
                    if let Some(counts) = words.iter().map(|word| word.parse().ok()).collect() {
                        declared.counts = counts;
                    }
                }
            }
        }
        Ok(declared)
    }

    /// Only the first declaration takes effect.
    fn set_convention(&mut self, convention: HeaderConvention, direction: DeclaredDirection) {
        if self.convention.is_none() {
            self.convention = Some(convention);
            self.direction = direction;
        }
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.convention, Some(HeaderConvention::MatrixMarket { .. }))
    }

    /// The row count in KONECT's second line.
    pub fn get_konect_row_count(&self) -> Option<u64> {
        match (self.convention, &self.counts[..]) {
            (Some(HeaderConvention::Konect { .. }), &[row_count, _, _]) => Some(row_count),
            _ => None,
        }
    }
}
