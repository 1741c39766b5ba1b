//! The loop over a block, which alternates between a fast path and the general path.

use super::state::{BlockPosition, EdgeParser, FastPath};
use crate::error::{Error, Result};
use crate::input::text::fields::{TextRow, count_lines};
use crate::util::simd::CpuFeatures;

impl EdgeParser<'_> {
    /// Parses the complete rows in `text`, and returns their line count. Line numbers in errors are
    /// 0-based.
    pub fn parse_block(&mut self, text: &[u8], cpu_features: CpuFeatures) -> Result<u64> {
        if let Some(nul_offset) = memchr::memchr(0, text) {
            let message = "it contains a zero byte: the file is corrupt, or not text";
            let line_start =
                memchr::memrchr2(b'\n', b'\r', &text[..nul_offset]).map_or_default(|end| end + 1);
            self.parse_block(&text[..line_start], cpu_features)?;
            return Err(Error::new_input(
                self.file,
                Some(count_lines(&text[..nul_offset])),
                message,
            ));
        }
        let mut position = cpu_features.run_vectorized(
            #[inline(always)]
            || self.parse_short_pairs(text, cpu_features),
        )?;
        let mut row = TextRow::default();
        while position.offset < text.len() {
            position = match (self.fast_path, self.schema.layout.has_row_filters()) {
                (FastPath::None, _) => position,
                (FastPath::Numbers, false) => {
                    self.parse_numeric_rows::<false, false>(text, position)?
                }
                (FastPath::Numbers, true) => {
                    self.parse_numeric_rows::<true, false>(text, position)?
                }
                (FastPath::QuotedNumbers, false) => {
                    self.parse_numeric_rows::<false, true>(text, position)?
                }
                (FastPath::QuotedNumbers, true) => {
                    self.parse_numeric_rows::<true, true>(text, position)?
                }
                (FastPath::Names, false) => self.parse_named_rows::<false>(text, position)?,
                (FastPath::Names, true) => self.parse_named_rows::<true>(text, position)?,
            };
            if position.offset < text.len() {
                self.parse_general_row(text, position.offset, &mut row).map_err(|error| {
                    error.into_error(|message| {
                        Error::new_input(self.file, Some(position.line_count), message)
                    })
                })?;
                position = BlockPosition {
                    offset: row.next_offset,
                    line_count: position.line_count + row.line_count,
                };
            }
        }
        Ok(position.line_count)
    }

    /// Returns the endpoints of the first edge in `text`, or `None` if an error precedes it.
    pub fn find_first_edge(mut self, text: &[u8]) -> Option<[Vec<u8>; 2]> {
        let mut row = TextRow::default();
        while row.next_offset < text.len() && self.rows.edge_writer.first_edge.is_none() {
            self.parse_general_row(text, row.next_offset, &mut row).ok()?;
        }
        self.rows.edge_writer.first_edge
    }
}
