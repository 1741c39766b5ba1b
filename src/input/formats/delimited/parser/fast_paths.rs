//! The loops for the most common rows. Each stops at a row that needs the general path.

use super::state::{BlockPosition, EdgeParser, FAST_FIELDS, FastPath};
use crate::error::Result;
use crate::graph::Name;
use crate::input::formats::delimited::decimal::parse_decimal;
use crate::input::formats::delimited::pairs::PairReader;
use crate::input::formats::delimited::shape::EdgeListSchema;
use crate::input::text::fields::{ColumnStyle, Field};
use crate::util::simd::CpuFeatures;

impl EdgeParser<'_> {
    /// Parses the leading rows of `text` that consist of exactly two short decimals.
    #[inline(always)]
    pub(super) fn parse_short_pairs(
        &mut self,
        text: &[u8],
        cpu_features: CpuFeatures,
    ) -> Result<BlockPosition> {
        let schema = self.schema;
        let mut position = BlockPosition::default();
        let accepts_any_pair = self.fast_path == FastPath::Numbers
            && schema.widths.expected.contains(&2)
            && !schema.layout.has_row_filters()
            && self.matrix_dimensions.is_none();
        if !accepts_any_pair {
            return Ok(position);
        }
        let mut reader = PairReader::new(schema.body.separator, cpu_features);
        loop {
            let pairs = reader.read_pairs(&text[position.offset..]);
            if pairs.rows.is_empty() {
                return Ok(position);
            }
            self.rows.edge_writer.add_numeric_edges(pairs.rows)?;
            if self.has_size_line {
                let max_id = &mut self.stats.max_id;
                *max_id = pairs.rows.as_flattened().iter().copied().fold(*max_id, u64::max);
            }
            position.offset += pairs.byte_count;
            position.line_count += pairs.rows.len() as u64;
        }
    }

    /// The fast path for numbers: parses consecutive rows that start with two plain decimals.
    #[inline(never)]
    pub(super) fn parse_numeric_rows<const FILTERS: bool, const QUOTED: bool>(
        &mut self,
        text: &[u8],
        mut position: BlockPosition,
    ) -> Result<BlockPosition> {
        let schema = self.schema;
        let min_id = u64::from(self.matrix_dimensions.is_some());
        let [sources, targets] = self.matrix_dimensions.unwrap_or([u64::MAX; 2]);
        let mut fields = [&text[..0]; FAST_FIELDS];
        let mut max_id = 0;
        while let Some(window) = text[position.offset..].first_chunk::<64>() {
            let Some((source, separator_offset)) = parse_id::<QUOTED>(window, 0)
                .filter(|&(_, end)| schema.body.separator.matches_byte(window[end]))
            else {
                break;
            };
            let Some((target, end)) = parse_id::<QUOTED>(window, separator_offset + 1) else {
                break;
            };
            let is_in_range =
                source.wrapping_sub(min_id) < sources && target.wrapping_sub(min_id) < targets;
            let Some(next) =
                parse_trailing_fields::<FILTERS>(text, position.offset + end, schema, &mut fields)
                    .filter(|_| is_in_range)
            else {
                break;
            };
            if FILTERS {
                let quote = usize::from(QUOTED);
                fields[0] = &window[quote..separator_offset - quote];
                fields[1] = &window[separator_offset + 1 + quote..end - quote];
            }
            match if FILTERS { self.apply_filters(&fields) } else { Some(true) } {
                Some(true) => {
                    self.rows.edge_writer.add_default_edge([source, target].map(Name::Number))?
                }
                Some(false) => {}
                None => break,
            }
            position = BlockPosition { offset: next, line_count: position.line_count + 1 };
            max_id = max_id.max(source).max(target);
        }
        self.stats.max_id = self.stats.max_id.max(max_id);
        Ok(position)
    }

    /// The fast path for names: parses consecutive rows that start with two bare names.
    #[inline(never)]
    pub(super) fn parse_named_rows<const FILTERS: bool>(
        &mut self,
        text: &[u8],
        mut position: BlockPosition,
    ) -> Result<BlockPosition> {
        let schema = self.schema;
        let separator = schema.body.separator;
        let header_start = schema.header.as_ref().and_then(|header| header.get_first_field());
        let styles = self.endpoint_styles;
        // A word in a numeric endpoint column may be a missing value.
        let is_word_among_numbers = |name: &[u8], endpoint: usize| {
            styles[endpoint].is_majority_numeric && !name[0].is_ascii_digit()
        };
        let mut fields = [&text[..0]; FAST_FIELDS];
        while let Some(source) = separator
            .match_bare_field(text, position.offset)
            .filter(|&name| Some(name) != header_start)
        {
            let separator_offset = position.offset + source.len();
            let Some(target) = separator
                .match_bare_field(text, separator_offset + 1)
                .filter(|_| separator.matches_byte(text[separator_offset]))
            else {
                break;
            };
            let Some(next) = parse_trailing_fields::<FILTERS>(
                text,
                separator_offset + 1 + target.len(),
                schema,
                &mut fields,
            ) else {
                break;
            };
            if is_word_among_numbers(source, 0) || is_word_among_numbers(target, 1) {
                break;
            }
            let names = [Name::new(source), Name::new(target)];
            if names.into_iter().any(is_rounded) {
                break;
            }
            if FILTERS {
                fields[0] = source;
                fields[1] = target;
            }
            match if FILTERS { self.apply_filters(&fields) } else { Some(true) } {
                Some(true) => self.rows.edge_writer.add_default_edge(names)?,
                Some(false) => {}
                None => break,
            }
            position = BlockPosition { offset: next, line_count: position.line_count + 1 };
        }
        Ok(position)
    }

    /// Whether a row of bare `fields` passes the filters; `None` if the general path must decide.
    #[inline(always)]
    fn apply_filters(&mut self, fields: &[&[u8]; FAST_FIELDS]) -> Option<bool> {
        let styles = &self.schema.styles;
        // A condition reads a float as a number anyway.
        let get_style =
            |column: usize| ColumnStyle { has_integral_floats: false, ..styles[column] };
        self.rows
            .apply_filters(|column| {
                Field::from_unquoted(fields[column]).to_cell(fields[column], get_style(column))
            })
            .ok()
    }
}

#[inline(always)]
fn is_rounded(name: Name<'_>) -> bool {
    matches!(name, Name::Text(text @ [b'0'..=b'9', ..]) if Field::from_unquoted(text).is_rounded())
}

/// Returns the plain decimal at `offset`, in quotes if `QUOTED`, and the end offset of its field.
#[inline(always)]
fn parse_id<const QUOTED: bool>(window: &[u8; 64], offset: usize) -> Option<(u64, usize)> {
    if !QUOTED {
        return parse_decimal(window, offset);
    }
    let (id, end) = parse_decimal(window, offset + 1)?;
    (window[offset] == b'"' && window[end] == b'"').then_some((id, end + 1))
}

/// Returns the start of the next row, if the fields after the endpoints are bare and the row has
/// the expected width. With `STORES_FIELDS`, they are stored in `fields`.
#[inline(always)]
fn parse_trailing_fields<'t, const STORES_FIELDS: bool>(
    text: &'t [u8],
    mut end: usize,
    schema: &EdgeListSchema,
    fields: &mut [&'t [u8]; FAST_FIELDS],
) -> Option<usize> {
    let separator = schema.body.separator;
    let mut width = 2;
    while separator.matches_byte(*text.get(end)?) {
        let start = end + 1;
        end = separator.find_plain_field_end(text, start)?;
        if STORES_FIELDS && let Some(field) = fields.get_mut(width) {
            *field = &text[start..end];
        }
        width += 1;
    }
    let terminator_len = match text[end] {
        b'\n' => 1,
        b'\r' => 1 + usize::from(text.get(end + 1) == Some(&b'\n')),
        _ => return None,
    };
    schema.widths.expected.contains(&width).then_some(end + terminator_len)
}
