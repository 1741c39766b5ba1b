//! Node names: text, with plain decimals stored as numbers.

use core::fmt::NumBuffer;
use std::fmt;

/// Larger decimals are stored as text, which frees the top of the range to tag names during
/// conversion.
pub(crate) const MAX_NUMBER: u64 = u64::MAX - (1 << 32);

const MAX_DIGITS: usize = MAX_NUMBER.ilog10() as usize + 1;

/// A node's name. Nodes are numbered in this type's order: numbers ascending, then text bytewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name<'a> {
    /// Decimal digits with no sign and no leading zero.
    Number(u64),
    /// Any other bytes, which need not be UTF-8.
    Text(&'a [u8]),
}

impl<'a> Name<'a> {
    /// Parses `text` as a name. `7` is a number, while `007` and `-7` are text.
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        if !matches!(text, [b'0'] | [b'1'..=b'9', ..]) || text.len() > MAX_DIGITS {
            return Self::Text(text);
        }
        let number = text.iter().try_fold(0_u64, |number, &byte| {
            let digit = byte.is_ascii_digit().then(|| u64::from(byte - b'0'))?;
            number.checked_mul(10)?.checked_add(digit)
        });
        number.filter(|&number| number <= MAX_NUMBER).map_or(Self::Text(text), Self::Number)
    }

    /// Returns the name of the integer `id`, of any sign and size. `digits` is the buffer for a
    /// text name.
    #[inline]
    pub(crate) fn from_integer(id: i128, digits: &'a mut NumBuffer<i128>) -> Self {
        match u64::try_from(id) {
            Ok(number @ ..=MAX_NUMBER) => Self::Number(number),
            _ => Self::Text(id.format_into(digits).as_bytes()),
        }
    }

    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes);
        bytes
    }

    /// Appends the name's bytes to `out`.
    #[inline]
    pub fn append_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Number(number) => {
                out.extend(number.format_into(&mut NumBuffer::new()).as_bytes())
            }
            Self::Text(text) => out.extend(text),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_only_plain_decimals_as_numbers() {
        assert_eq!(Name::new(b"0"), Name::Number(0));
        assert_eq!(Name::new(b"18446744069414584319"), Name::Number(MAX_NUMBER));
        for text in
            ["007", "-1", "+1", "1.0", "1a", "", "18446744069414584320", "18446744073709551617"]
        {
            assert_eq!(Name::new(text.as_bytes()), Name::Text(text.as_bytes()));
        }
    }
}
