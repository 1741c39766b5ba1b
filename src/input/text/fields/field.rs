//! A field of a row, and its conversion to a cell.

use std::borrow::Cow;

use super::lines::SPREADSHEET_ERRORS;
use crate::input::cell::{Cell, EXACT_F64_LIMIT, is_exact_integer};

/// How MySQL, PostgreSQL and Hive write a null.
const NULL_LITERAL: &[u8] = b"\\N";

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::input) struct Field<'t> {
    /// Without padding, outer quotes and a formula's escape, but with inner quotes still doubled.
    pub raw: &'t [u8],
    pub quoted: bool,
    pub escaped: bool,
    pub(super) spans_lines: bool,
}

impl<'t> Field<'t> {
    pub fn from_unquoted(raw: &'t [u8]) -> Self {
        Self { raw, ..Self::default() }
    }

    /// Returns the text with each doubled quote replaced by a single quote.
    #[inline]
    pub fn unescape_text(self) -> Cow<'t, [u8]> {
        if !self.escaped {
            return Cow::Borrowed(self.raw);
        }
        let mut opens_pair = false;
        let is_retained = |&byte: &u8| {
            opens_pair = byte == b'"' && !opens_pair;
            byte != b'"' || opens_pair
        };
        self.raw.iter().copied().filter(is_retained).collect()
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        let digits = self.raw.trim_prefix(b"-");
        !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
    }

    /// Splits the field at every common separator.
    pub fn split_words(self) -> impl Iterator<Item = Field<'t>> {
        self.raw
            .split(|byte| b" \t,;|".contains(byte))
            .filter(|word| !word.is_empty())
            .map(Field::from_unquoted)
    }

    /// Whether it is a number of any kind, with a decimal point or a decimal comma.
    pub fn is_number(self) -> bool {
        self.raw.iter().any(u8::is_ascii_digit)
            && String::from_utf8_lossy(self.raw).replace(',', ".").parse::<f64>().is_ok()
    }

    /// Whether it starts with a date, year first.
    pub fn is_date(self) -> bool {
        matches!(
            self.raw,
            [b'1' | b'2', _, _, _, b'-' | b'/', b'0' | b'1', _, b'-' | b'/', b'0'..=b'3', _, ..]
        )
    }

    /// Parses an integer written as a float, such as `12.0` or `1.20e+01`.
    pub fn parse_integral_float(self) -> Option<i64> {
        let text = str::from_utf8(self.raw).ok().filter(|_| !self.quoted)?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (_, decimals) = mantissa.split_once('.')?;
        let value = text.parse::<f64>().ok()?;
        // Spreadsheets round long ids to 1.23457E+11, and doubles round those past 2^53.
        let all_digits_written = decimals.len() >= exponent.parse::<usize>().ok()?.max(1);
        (all_digits_written && is_exact_integer(value)).then_some(value as i64)
    }

    /// Whether it is a long id that lost digits as a float: `1.23457E+11`, or any past 2⁵³.
    pub fn is_rounded(self) -> bool {
        /// A double represents every integer of this many digits exactly.
        const EXACT_DIGITS: usize = 15;
        // This runs for every name that starts with a digit, so the common case must return early.
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".,eE+-".contains(byte);
        let can_be_large =
            || self.raw.len() > EXACT_DIGITS || self.raw.iter().any(|byte| b"eE".contains(byte));
        if !self.raw.iter().all(is_numeric) || !can_be_large() {
            return false;
        }
        let is_shortened = self.raw.windows(2).any(|pair| pair == b"E+");
        let parse_value = || str::from_utf8(self.raw).ok()?.parse::<f64>().ok();
        let is_too_large = || self.raw.contains(&b'.') && parse_value() >= Some(EXACT_F64_LIMIT);
        !self.quoted
            && (is_shortened && self.is_number() || is_too_large())
            && self.parse_integral_float().is_none()
    }

    /// Whether it is how a database, a data frame or a spreadsheet writes a missing value.
    pub fn is_missing_value(self) -> bool {
        let null_literals = ["NA", "N/A", "<NA>", "inf", "Infinity", "NaN", "NULL", "None"];
        !self.quoted
            && (self.raw == NULL_LITERAL
                || null_literals
                    .iter()
                    .chain(&SPREADSHEET_ERRORS)
                    .any(|literal| self.raw.eq_ignore_ascii_case(literal.as_bytes())))
    }

    /// Converts the field to a cell of a column with the given `style`. `text` must be the result
    /// of [`Self::unescape_text`].
    #[inline(always)]
    pub fn to_cell(self, text: &[u8], style: ColumnStyle) -> Cell<'_> {
        if self.quoted {
            return Cell::Text(text);
        }
        if style.has_integral_floats
            && let Some(integer) = self.parse_integral_float()
        {
            return Cell::Integer(integer.into());
        }
        let starts_with_digit = text.first().is_some_and(u8::is_ascii_digit);
        let is_null = text == NULL_LITERAL
            || style.is_majority_numeric && !starts_with_digit && self.is_missing_value();
        if is_null { Cell::Null } else { Cell::Text(text) }
    }
}

/// The format of a text column's ids, inferred from its first rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::input) struct ColumnStyle {
    /// All ids are integers, so a leading `#` starts a comment.
    pub is_all_numeric: bool,
    /// The majority are integers, so `NA` is a missing value.
    pub is_majority_numeric: bool,
    /// A data frame wrote them as floats, such as `12.0`.
    pub has_integral_floats: bool,
}

impl ColumnStyle {
    pub fn from_fields<'t>(fields: impl Iterator<Item = Field<'t>>) -> Self {
        let mut integer_count = 0;
        let mut float_count = 0;
        let mut other_count = 0;
        for field in fields.filter(|field| !field.raw.is_empty() && !field.is_missing_value()) {
            if field.is_integer() {
                integer_count += 1;
            } else if field.parse_integral_float().is_some() {
                float_count += 1;
            } else {
                other_count += 1;
            }
        }
        let is_all_numeric = other_count == 0 && integer_count + float_count > 0;
        Self {
            is_all_numeric,
            is_majority_numeric: is_all_numeric || integer_count > other_count,
            has_integral_floats: is_all_numeric && float_count > 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_only_exact_integral_floats() {
        let parse_value = |text: &str| Field::from_unquoted(text.as_bytes()).parse_integral_float();
        assert_eq!(parse_value("12.0"), Some(12));
        assert_eq!(parse_value("-1.0"), Some(-1));
        assert_eq!(parse_value("1.200000000000000000e+01"), Some(12));
        for text in ["12", "12.", "1.5", "1.23457E+11", "9007199254740993.0", "a.b"] {
            assert_eq!(parse_value(text), None, "{text}");
        }
    }
}
