//! The byte between fields, and fast searches for the end of a field.

use super::lines::{is_line_end, strip_comment_prefix, strip_inline_comment};
use crate::graph::format::layout::MAX_NAME_BYTES;

/// The byte between fields. A space represents any run of spaces and tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) struct Separator(pub u8);

impl Separator {
    pub const WHITESPACE: Self = Self(b' ');
    pub const TAB: Self = Self(b'\t');
    /// For single-column text. Valid text never contains this byte.
    pub const NONE: Self = Self(0);

    pub fn to_display_name(self) -> String {
        match self.0 {
            b' ' => "blanks".into(),
            b'\t' => "tab".into(),
            b',' => "comma".into(),
            b';' => "semicolon".into(),
            b'|' => "pipe".into(),
            other => format!("'{}'", other.escape_ascii()),
        }
    }

    #[inline(always)]
    pub fn matches_byte(self, byte: u8) -> bool {
        byte == self.0 || byte == if self == Self::WHITESPACE { b'\t' } else { self.0 }
    }

    #[inline(always)]
    pub(super) fn is_field_terminator(self, byte: u8) -> bool {
        self.matches_byte(byte) || is_line_end(byte)
    }

    /// Returns the field at `offset` if it certainly has no quote, comment prefix, null literal,
    /// padding or inline comment, and is at most `MAX_NAME_BYTES` long.
    #[inline(always)]
    pub fn match_bare_field(self, text: &[u8], offset: usize) -> Option<&[u8]> {
        let first = *text.get(offset)?;
        let field = &text[offset..self.find_field_end(text, offset)];
        let last = *field.last()?;
        // Whitespace, quotes, `#` and `%` are all at most `%`. The two high bytes start a no-break
        // space and a byte-order mark.
        let has_bare_start = first > b'%' && ![b'/', b'\\', 0xc2, 0xef].contains(&first);
        // A no-break space ends in 0xa0.
        let has_bare_end = last > b' ' && last != 0xa0;
        (has_bare_start
            && strip_comment_prefix(&text[offset..]).is_none()
            && has_bare_end
            && field.len() <= MAX_NAME_BYTES
            && strip_inline_comment(field).is_none())
        .then_some(field)
    }

    /// Returns the end of the field at `offset` if it is non-empty and certainly has no quote,
    /// inline comment or padding. The last few bytes of `text` are left to the general path.
    #[inline(always)]
    pub fn find_plain_field_end(self, text: &[u8], offset: usize) -> Option<usize> {
        let mut end = offset;
        loop {
            let word = u64::from_le_bytes(*text.get(end..)?.first_chunk()?);
            let special_mask = mask_bytes_below(word, b'#' + 1)
                | mask_bytes_equal(word, self.0)
                | word & HIGH_BITS;
            end += special_mask.trailing_zeros() as usize / 8;
            if special_mask != 0 {
                break;
            }
        }
        // The field may contain a space or a non-ASCII byte, as in a date followed by a time.
        if end > offset && !self.is_field_terminator(text[end]) {
            end = offset + self.match_bare_field(text, offset)?.len();
        }
        (end > offset && end < text.len()).then_some(end)
    }

    #[inline(always)]
    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || byte == b'\t' && self != Self::TAB
    }

    #[inline(always)]
    pub(super) fn skip_padding(self, text: &[u8], mut offset: usize) -> usize {
        while text.get(offset).is_some_and(|&byte| self.is_padding(byte)) {
            offset += 1;
        }
        offset
    }

    /// Returns the end of the unquoted field at `offset`, scanning eight bytes at a time.
    #[inline(always)]
    pub(super) fn find_field_end(self, text: &[u8], mut offset: usize) -> usize {
        while let Some(&bytes) = text[offset..].first_chunk::<8>() {
            let word = u64::from_le_bytes(bytes);
            let match_mask = mask_bytes_equal(word, self.0) | mask_bytes_below(word, b'\r' + 1);
            offset += match_mask.trailing_zeros() as usize / 8;
            if match_mask != 0 {
                if self.is_field_terminator(text[offset]) {
                    return offset;
                }
                offset += 1;
            }
        }
        text[offset..]
            .iter()
            .position(|&byte| self.is_field_terminator(byte))
            .map_or(text.len(), |index| offset + index)
    }
}

const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = LOW_BITS << 7;

/// Sets the high bit of the first byte of `word` that is below `limit`, and of none before it.
#[inline(always)]
fn mask_bytes_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(LOW_BITS * u64::from(limit)) & !word & HIGH_BITS
}

#[inline(always)]
fn mask_bytes_equal(word: u64, byte: u8) -> u64 {
    mask_bytes_below(word ^ (LOW_BITS * u64::from(byte)), 1)
}
