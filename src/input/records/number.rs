//! Numbers in cells and in conditions.

use std::cmp::Ordering;

use crate::input::Cell;

/// Integers are a separate variant, since doubles cannot distinguish long ids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NumericValue {
    Integer(i128),
    Float(f64),
}

impl NumericValue {
    #[inline(always)]
    pub fn from_cell(cell: Cell<'_>) -> Option<Self> {
        match cell {
            Cell::Integer(value) => Some(Self::Integer(value)),
            Cell::Float(value) => Some(Self::Float(value)),
            Cell::Single(value) => Some(Self::Float(value.into())),
            Cell::Text(text) => Self::parse_text(text),
            Cell::Null | Cell::Time(_) => None,
        }
    }

    #[inline(always)]
    pub fn parse_text(text: &[u8]) -> Option<Self> {
        Self::parse_short(text).or_else(|| Self::parse_any(text))
    }

    /// Parses digits with at most one decimal point, if a double represents them exactly. One
    /// division then rounds as the general parser does.
    #[inline(always)]
    fn parse_short(text: &[u8]) -> Option<Self> {
        const POWERS: [f64; 15] =
            [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let digits = text.trim_prefix(b"-");
        if !digits.first()?.is_ascii_digit() || digits.len() > POWERS.len() {
            return None;
        }
        let mut value = 0_i64;
        let mut decimals = None;
        for (index, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => value = 10 * value + i64::from(byte - b'0'),
                b'.' if decimals.is_none() => decimals = Some(digits.len() - index - 1),
                _ => return None,
            }
        }
        let value = if digits.len() < text.len() { -value } else { value };
        Some(decimals.map_or(Self::Integer(value.into()), |decimals| {
            Self::Float(value as f64 / POWERS[decimals])
        }))
    }

    fn parse_any(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let float = match text.split_once(',') {
            // 1,200 could be either of two numbers, unlike 0,200 and 1,25.
            Some((integer_part, decimals)) if decimals.len() == 3 && integer_part != "0" => {
                return None;
            }
            Some((integer_part, decimals)) => format!("{integer_part}.{decimals}").parse::<f64>(),
            None => match text.parse() {
                Ok(integer) => return Some(Self::Integer(integer)),
                Err(_) => text.parse(),
            },
        };
        float.ok().filter(|value| !value.is_nan()).map(Self::Float)
    }

    #[inline(always)]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Integer(value) => i64::try_from(value)
                .map_or_else(|_| convert_i128_to_float(value), |value| value as f64),
            Self::Float(value) => value,
        }
    }

    #[inline(always)]
    pub fn compare_to(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(other)) => Some(left.cmp(&other)),
            _ => self.to_float().partial_cmp(&other.to_float()),
        }
    }
}

/// Kept out of line, since 64 bits convert in one instruction and 128 in dozens.
#[cold]
#[inline(never)]
fn convert_i128_to_float(value: i128) -> f64 {
    value as f64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(2000))]
        #[test]
        fn matches_general_parser_on_short_numbers(text in "-?[0-9]{1,9}(\\.[0-9]{0,8})?") {
            prop_assert_eq!(NumericValue::parse_text(text.as_bytes()), NumericValue::parse_any(text.as_bytes()));
        }
    }
}
