//! Format-independent table cells, and the conversion from a cell to a node name.

use crate::graph::Name;
use crate::graph::format::layout::MAX_NAME_BYTES;
use crate::util::text::truncate_for_display;
use core::fmt::NumBuffer;

/// Integers of this magnitude or more may be rounded in an `f64`.
pub(super) const EXACT_F64_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
const EXACT_F32_LIMIT: f32 = (1_u64 << f32::MANTISSA_DIGITS) as f32;

/// One value of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// An integer.
    Integer(i128),
    /// A double. NaN is a missing value.
    Float(f64),
    /// A 32-bit float, which is exact for fewer integers than a double.
    Single(f32),
    /// Microseconds since the Unix epoch.
    Time(i64),
    /// Bytes in any encoding.
    Text(&'a [u8]),
}

/// The category of a column's data type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Integers or text.
    Ids,
    /// Floats and decimal fractions, which are ids if they are integral.
    Floats,
    /// Times and booleans, which can be compared but cannot be node ids.
    Values,
    /// Lists, structs and other types that are not read.
    Unreadable,
}

impl ColumnKind {
    pub(super) fn can_name_nodes(self) -> bool {
        matches!(self, Self::Ids | Self::Floats)
    }
}

impl<'a> Cell<'a> {
    /// The cell for a boolean, formatted as DuckDB and polars write it in text.
    pub fn from_bool(value: bool) -> Self {
        Self::Text(if value { b"true" } else { b"false" })
    }

    #[inline]
    pub(super) fn is_missing(self) -> bool {
        match self {
            Self::Null | Self::Text([]) => true,
            Self::Float(value) => value.is_nan(),
            Self::Single(value) => value.is_nan(),
            _ => false,
        }
    }

    /// Converts the cell to a node name, or returns an error message. `digits` is the buffer for an
    /// integer that must be formatted as text.
    #[inline(always)]
    pub(super) fn to_name(self, digits: &'a mut NumBuffer<i128>) -> Result<Name<'a>, String> {
        match self {
            Self::Integer(id) => Ok(Name::from_integer(id, digits)),
            Self::Text(text) => parse_name(text),
            Self::Float(id) if is_exact_integer(id) => Ok(Name::from_integer(id as i128, digits)),
            Self::Single(id) if id.fract() == 0.0 && id.abs() < EXACT_F32_LIMIT => {
                Ok(Name::from_integer(id as i128, digits))
            }
            other => Err(format!("the id {} is not an exact integer", other.to_display_string())),
        }
    }

    /// The cell as text, as used for class names.
    pub(super) fn to_text(self) -> Vec<u8> {
        match self {
            _ if self.is_missing() => Vec::new(),
            Self::Null => Vec::new(),
            Self::Integer(value) => value.to_string().into(),
            Self::Float(value) => value.to_string().into(),
            Self::Single(value) => value.to_string().into(),
            Self::Time(micros) => jiff::Timestamp::from_microsecond(micros)
                .map_or_else(|_| micros.to_string(), |time| time.to_string())
                .into(),
            Self::Text(text) => text.into(),
        }
    }

    /// The cell's text, truncated for an error message.
    pub(super) fn to_display_string(self) -> String {
        truncate_for_display(&self.to_text())
    }
}

#[inline]
pub(super) fn is_exact_integer(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < EXACT_F64_LIMIT
}

/// Parses `text` as a node name, or returns an error message.
#[inline(always)]
pub(crate) fn parse_name(text: &[u8]) -> Result<Name<'_>, String> {
    match Name::new(text) {
        Name::Text(text) if text.is_empty() || text.len() > MAX_NAME_BYTES || text.contains(&0) => {
            Err(describe_invalid_name(text))
        }
        name => Ok(name),
    }
}

#[cold]
fn describe_invalid_name(text: &[u8]) -> String {
    let reason = match text.len() {
        0 => "is empty",
        1..=MAX_NAME_BYTES => "contains a zero byte",
        _ => "is longer than the limit of 256 KiB",
    };
    format!("the name \"{}\" {reason}", truncate_for_display(text))
}

/// The cells of one column for a range of rows.
#[derive(Clone, Debug, Default)]
pub struct CellBuffer {
    cells: Vec<PackedCell>,
    text: Vec<u8>,
    /// Whether any cell was given as text, and not as a long integer.
    has_strings: bool,
}

/// A [`Cell`] in half the space, with its text in [`CellBuffer::text`].
#[derive(Clone, Copy, Debug)]
enum PackedCell {
    Null,
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Single(f32),
    Time(i64),
    Text { start: usize, len: u32 },
}

impl CellBuffer {
    /// Adds a cell, copying its text.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        let packed = match cell {
            Cell::Null => PackedCell::Null,
            Cell::Integer(value) => match (u64::try_from(value), i64::try_from(value)) {
                (Ok(value), _) => PackedCell::Unsigned(value),
                (_, Ok(value)) => PackedCell::Signed(value),
                _ => self.store_text(value.format_into(&mut NumBuffer::new()).as_bytes()),
            },
            Cell::Float(value) => PackedCell::Float(value),
            Cell::Single(value) => PackedCell::Single(value),
            Cell::Time(micros) => PackedCell::Time(micros),
            Cell::Text(text) => {
                self.has_strings = true;
                self.store_text(text)
            }
        };
        self.cells.push(packed);
    }

    /// Adds a UUID in its hyphenated text form.
    pub fn push_uuid(&mut self, bytes: &[u8]) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        const GROUP_STARTS: [usize; 4] = [4, 6, 8, 10];
        let start = self.text.len();
        for (index, &byte) in bytes.iter().enumerate() {
            self.text.extend(GROUP_STARTS.contains(&index).then_some(b'-'));
            self.text.extend([byte >> 4, byte & 15].map(|digit| DIGITS[usize::from(digit)]));
        }
        self.cells.push(PackedCell::Text { start, len: (self.text.len() - start) as u32 });
    }

    /// Adds a decimal: `unscaled` over ten to the power of `scale`.
    pub fn push_decimal(&mut self, unscaled: i128, scale: i32) {
        let divisor = u32::try_from(scale).ok().and_then(|scale| 10_i128.checked_pow(scale));
        self.push(match divisor {
            Some(divisor) if unscaled % divisor == 0 => Cell::Integer(unscaled / divisor),
            _ => Cell::Float(unscaled as f64 / 10_f64.powi(scale)),
        });
    }

    #[inline]
    fn store_text(&mut self, text: &[u8]) -> PackedCell {
        // One byte over the limit is sufficient for the name to be rejected later.
        let text = &text[..text.len().min(MAX_NAME_BYTES + 1)];
        let start = self.text.len();
        self.text.extend_from_slice(text);
        PackedCell::Text { start, len: text.len() as u32 }
    }

    /// The cell in `row`; null past the last.
    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Cell<'_> {
        match self.cells.get(row) {
            None | Some(PackedCell::Null) => Cell::Null,
            Some(&PackedCell::Unsigned(value)) => Cell::Integer(value.into()),
            Some(&PackedCell::Signed(value)) => Cell::Integer(value.into()),
            Some(&PackedCell::Float(value)) => Cell::Float(value),
            Some(&PackedCell::Single(value)) => Cell::Single(value),
            Some(&PackedCell::Time(micros)) => Cell::Time(micros),
            Some(&PackedCell::Text { start, len }) => {
                Cell::Text(&self.text[start..][..len as usize])
            }
        }
    }

    /// The cell in `row`, if it is an unsigned integer.
    #[inline(always)]
    pub(super) fn get_unsigned(&self, row: usize) -> Option<u64> {
        if let Some(&PackedCell::Unsigned(value)) = self.cells.get(row) {
            Some(value)
        } else {
            None
        }
    }

    pub(super) fn has_strings(&self) -> bool {
        self.has_strings
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Cell<'_>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The size of its text.
    pub fn get_text_bytes(&self) -> usize {
        self.text.len()
    }

    /// Removes all cells, so that the buffer can be reused.
    pub fn clear(&mut self) {
        self.has_strings = false;
        self.cells.clear();
        self.text.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_equal_numbers_of_any_type_to_one_name() {
        let format_name = |cell: Cell<'_>| {
            let mut buffer = CellBuffer::default();
            buffer.push(cell);
            buffer.get(0).to_name(&mut NumBuffer::new()).map(|name| name.to_string()).ok()
        };
        for cell in [Cell::Integer(-7), Cell::Float(-7.0), Cell::Single(-7.0), Cell::Text(b"-7")] {
            assert_eq!(format_name(cell).as_deref(), Some("-7"));
        }
        assert_eq!(format_name(Cell::Integer(10_i128.pow(30))), Some(format!("1{:030}", 0)));
        let inexact = [Cell::Float(0.5), Cell::Float(EXACT_F64_LIMIT), Cell::Single(16_777_216.0)];
        for cell in inexact {
            assert_eq!(format_name(cell), None, "{cell:?}");
        }
    }
}
