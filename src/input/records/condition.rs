//! Conditions on a table's rows, such as `rating>=3`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::number::NumericValue;
use super::time;
use crate::error::{Error, Result};
use crate::input::Cell;
use crate::message::{Message, Setting, message};

/// A column, an operator and a value: `rating>=3`, `day<2014-01-01`, `kind=gift`, `3!=0`.
///
/// The value is a number, an ISO date or time, or else text. In quotes it is always text.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    expression: String,
    column: String,
    operator: ComparisonOperator,
    value: ConditionValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ComparisonOperator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Each operator precedes any operator that is its prefix.
const OPERATORS: [(&str, ComparisonOperator); 8] = [
    ("==", ComparisonOperator::Equal),
    ("!=", ComparisonOperator::NotEqual),
    ("<>", ComparisonOperator::NotEqual),
    ("<=", ComparisonOperator::LessOrEqual),
    (">=", ComparisonOperator::GreaterOrEqual),
    ("=", ComparisonOperator::Equal),
    ("<", ComparisonOperator::Less),
    (">", ComparisonOperator::Greater),
];

#[derive(Clone, Debug, PartialEq)]
enum ConditionValue {
    Number(NumericValue),
    /// The microseconds of a day, or of one instant.
    Time(Range<i64>),
    Text {
        text: Vec<u8>,
        is_quoted: bool,
    },
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(expression: &str) -> Result<Self> {
        let create_syntax_error = || {
            Error::new_usage(format!(
                "\"{expression}\" is not a condition: expected a column, one of = != < <= > >= and a \
                 value, such as 'rating>=3'. A shell needs the quotes"
            ))
        };
        let (column, remaining) = expression
            .split_at(expression.find(['=', '!', '<', '>']).ok_or_else(create_syntax_error)?);
        let (value, operator) = OPERATORS
            .iter()
            .find_map(|&(symbol, operator)| {
                Some((remaining.strip_prefix(symbol)?.trim(), operator))
            })
            .ok_or_else(create_syntax_error)?;
        let column = column.trim();
        if column.is_empty() || value.starts_with(['=', '<', '>']) {
            return Err(create_syntax_error());
        }
        Ok(Self {
            expression: expression.into(),
            column: strip_quotes(column).unwrap_or(column).into(),
            operator,
            value: ConditionValue::parse_value(value, operator)?,
        })
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
}

fn strip_quotes(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_circumfix(quote, quote))
}

impl ConditionValue {
    fn parse_value(value: &str, operator: ComparisonOperator) -> Result<Self> {
        if let Some(text) = strip_quotes(value) {
            return Ok(Self::Text { text: text.into(), is_quoted: true });
        }
        if let Some(number) = NumericValue::parse_text(value.as_bytes()) {
            return Ok(Self::Number(number));
        }
        if let Some(span) = time::parse_iso(value.as_bytes()) {
            return Ok(Self::Time(span));
        }
        // Comparing 01/02/2013 or 3k as text would give an unintended order.
        let is_mistyped = time::has_date_prefix(value.as_bytes())
            || operator.needs_order()
                && value.chars().next().is_none_or(|first| first.is_ascii_digit());
        let is_compound =
            [" and ", " or ", "&&", "||"].iter().any(|join| value.to_lowercase().contains(join))
                && value.contains(['=', '<', '>']);
        if is_mistyped || is_compound {
            return Err(Error::new_usage(format!(
                "\"{value}\" is neither a number nor a date such as 2013-01-31. Give each \
                 condition by itself, and put text in quotes"
            )));
        }
        Ok(Self::Text { text: value.into(), is_quoted: false })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.expression)
    }
}

impl ComparisonOperator {
    fn needs_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    #[inline(always)]
    fn accepts_ordering(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl Condition {
    /// The column's name, or its number from 1.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// Whether `cell` satisfies the condition; `None` if they cannot be compared.
    #[inline(always)]
    pub(in crate::input) fn evaluate_cell(&self, cell: Cell<'_>) -> Option<bool> {
        let order = match (&self.value, cell) {
            (ConditionValue::Number(value), Cell::Single(cell)) => {
                cell.partial_cmp(&(value.to_float() as f32))?
            }
            (ConditionValue::Number(value), cell) => {
                NumericValue::from_cell(cell)?.compare_to(*value)?
            }
            (ConditionValue::Time(span), cell) => match parse_instant(cell)? {
                instant if instant < span.start => Ordering::Less,
                instant if instant < span.end => Ordering::Equal,
                _ => Ordering::Greater,
            },
            (ConditionValue::Text { text, is_quoted }, cell) => {
                let is_number = || !is_quoted && NumericValue::from_cell(cell).is_some();
                if self.operator.needs_order() && (cell.is_missing() || is_number()) {
                    return None;
                }
                match cell {
                    Cell::Text(cell) => cell.cmp(text),
                    other => other.to_text().cmp(text),
                }
            }
        };
        Some(self.operator.accepts_ordering(order))
    }

    /// The error message for a `cell` that cannot be compared, with a condition that excludes its
    /// row.
    #[cold]
    pub(in crate::input) fn format_comparison_error(&self, cell: Cell<'_>) -> Message {
        let actual = match cell.is_missing() {
            true => "is blank or null".into(),
            false => format!("contains \"{}\"", cell.to_display_string()),
        };
        let expected = match self.value {
            ConditionValue::Number(_) => "a number",
            ConditionValue::Time(_) => "an ISO date or a Unix time",
            ConditionValue::Text { .. } => "text",
        };
        let column = &self.column;
        let cell_text = cell.to_display_string();
        let is_word = cell_text.chars().all(|c| c.is_ascii_alphabetic());
        let excluded = if is_word { cell_text } else { format!("\"{cell_text}\"") };
        message![
            format!("column {column} {actual}, but {self} compares it with {expected}. "),
            Setting::WHERE.with_value(format!("{column}!={excluded}")),
            " as well leaves such rows out"
        ]
    }
}

#[inline(always)]
fn parse_instant(cell: Cell<'_>) -> Option<i64> {
    match cell {
        Cell::Time(micros) => Some(micros),
        Cell::Text(text) if time::has_date_prefix(text) => Some(time::parse_iso(text)?.start),
        cell => match NumericValue::from_cell(cell)? {
            NumericValue::Integer(integer) => time::from_unix(integer, 0.0),
            NumericValue::Float(value) => time::from_unix(value as i128, value.fract()),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_cells_as_numbers_times_or_text() {
        let text = |text: &'static str| Cell::Text(text.as_bytes());
        let cases = [
            ("w>=3", text("10"), Some(true)),
            ("w >= 3", text("-4"), Some(false)),
            ("w=3", text("3.0"), Some(true)),
            ("w<0.6", text("0,5"), Some(true)),
            ("w<2", text("1,200"), None),
            ("w<=0.1", Cell::Single(0.1), Some(true)),
            ("w=9007199254740993", text("9007199254740992"), Some(false)),
            ("w>1e3", Cell::Integer(1001), Some(true)),
            ("w>3", text("high"), None),
            ("w>3", Cell::Float(f64::NAN), None),
            ("w>3", Cell::Null, None),
            ("w!=", Cell::Null, Some(false)),
            ("w!=", Cell::Integer(0), Some(true)),
            ("w='07'", text("7"), Some(false)),
            ("w<b", text("a"), Some(true)),
            ("w>abc", text("5"), None),
            ("w<=2013-12-31", text("2013-12-31 23:59:59"), Some(true)),
            ("w>2013-12-31", text("2013-12-31 23:59:59"), Some(false)),
            ("w=2013-01-01", text("1357005723.5"), Some(true)),
            ("w<2013-01-01T02:00:00", Cell::Time(1_357_005_723_000_000), Some(false)),
            ("w>2013-01-01", text("2014"), None),
            ("w>2013", text("2014-01-01"), None),
        ];
        for (condition, cell, expected) in cases {
            let parsed: Condition = condition.parse().unwrap();
            assert_eq!(parsed.evaluate_cell(cell), expected, "{condition} for {cell:?}");
        }
        let malformed = ["w", "=3", "w=>3", "w>", "w>01/02/2013", "w=2013-13-01", "w=a and v=b"];
        for condition in malformed {
            assert!(condition.parse::<Condition>().is_err(), "{condition}");
        }
    }
}
