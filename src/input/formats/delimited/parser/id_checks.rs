//! The checks of the ids in a row of the general path.

use super::state::EdgeParser;
use crate::graph::Name;
use crate::input::text::fields::TextRow;
use crate::util::text::truncate_for_display;

impl EdgeParser<'_> {
    /// Validates the text of a row's endpoints: matrix bounds, rounded floats and non-numeric
    /// names.
    #[inline(always)]
    pub(super) fn check_ids(&mut self, row: &TextRow<'_>, is_edge: bool) -> Result<(), String> {
        let styles = self.endpoint_styles;
        for (endpoint, column) in self.schema.layout.endpoints.into_iter().enumerate() {
            let field = row.get_field(column);
            let is_plain_name = !styles[endpoint].is_majority_numeric
                && !field.raw.first().is_some_and(u8::is_ascii_digit);
            if !self.has_size_line && (is_plain_name || field.is_integer()) {
                continue;
            }
            let integral_float = if styles[endpoint].has_integral_floats {
                field.parse_integral_float()
            } else {
                None
            };
            let number = match Name::new(field.raw) {
                Name::Number(number) => Some(number),
                Name::Text(_) => integral_float.and_then(|integer| u64::try_from(integer).ok()),
            };
            if let Some(dimensions) = self.matrix_dimensions
                && !number.is_some_and(|index| (1..=dimensions[endpoint]).contains(&index))
            {
                return Err(format!(
                    "\"{}\" is not an index from 1 to {}, the matrix's size",
                    truncate_for_display(field.raw),
                    dimensions[endpoint]
                ));
            }
            if let Some(number) = number {
                self.stats.max_id = self.stats.max_id.max(number);
            } else if !is_edge || integral_float.is_some() || field.is_integer() {
                continue;
            } else if field.raw.first().is_some_and(u8::is_ascii_digit) && field.is_rounded() {
                return Err(format!(
                    "\"{}\" is a long id that was rounded as a float, which merges nodes. Export \
                     the ids as integers or as text",
                    truncate_for_display(field.raw)
                ));
            } else if styles.iter().all(|style| style.is_majority_numeric) {
                self.stats.non_numeric_count += 1;
                if self
                    .stats
                    .min_non_numeric_name
                    .as_deref()
                    .is_none_or(|min_name| field.raw < min_name)
                {
                    self.stats.min_non_numeric_name = Some(field.raw.to_vec());
                }
            }
        }
        Ok(())
    }
}
