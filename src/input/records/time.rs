//! ISO dates and Unix times, as microseconds since the Unix epoch.

use std::ops::Range;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// Whether `text` starts as an ISO date does.
#[inline]
pub(super) fn has_date_prefix(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..])
}

/// The microseconds that an ISO date or time covers: an entire day, or one instant. A time without
/// an offset is taken as UTC.
#[inline]
pub(super) fn parse_iso(text: &[u8]) -> Option<Range<i64>> {
    if !has_date_prefix(text) {
        return None;
    }
    let parse_digits = |range: Range<usize>| {
        let digit = |byte: &u8| byte.is_ascii_digit().then(|| i16::from(byte - b'0'));
        text[range].iter().try_fold(0, |value, byte| Some(10 * value + digit(byte)?))
    };
    let parse_two_digits = |index: usize| parse_digits(index..index + 2).map(|value| value as i8);
    let date = Date::new(parse_digits(0..4)?, parse_two_digits(5)?, parse_two_digits(8)?).ok()?;
    let to_micros = |time: Time, offset: Offset| {
        offset.to_timestamp(date.to_datetime(time)).ok().map(|timestamp| timestamp.as_microsecond())
    };
    // The two most common forms are read here, since the general parser takes as long as a row.
    let instant = match text[10..] {
        [] => {
            return to_micros(Time::midnight(), Offset::UTC)
                .map(|start| start..start + MICROS_PER_DAY);
        }
        [b'T' | b' ', _, _, b':', _, _, b':', b'0'..=b'5', _]
        | [b'T' | b' ', _, _, b':', _, _, b':', b'0'..=b'5', _, b'Z'] => {
            let time =
                Time::new(parse_two_digits(11)?, parse_two_digits(14)?, parse_two_digits(17)?, 0)
                    .ok()?;
            to_micros(time, Offset::UTC)?
        }
        _ => {
            let components = Pieces::parse(text.trim_suffix(b" UTC")).ok()?;
            to_micros(components.time()?, components.to_numeric_offset().unwrap_or(Offset::UTC))?
        }
    };
    Some(instant..instant + 1)
}

/// Converts a Unix time in seconds, milli-, micro- or nanoseconds. The unit is inferred from its
/// magnitude.
///
/// A number that would lie before March 1973 is more likely a year, a date's digits or a count.
#[inline]
pub(super) fn from_unix(integer_part: i128, fraction: f64) -> Option<i64> {
    let micros_per_unit = match integer_part {
        ..100_000_000 => return None,
        100_000_000..100_000_000_000 => 1_000_000,
        100_000_000_000..100_000_000_000_000 => 1000,
        100_000_000_000_000..100_000_000_000_000_000 => 1,
        _ => return i64::try_from(integer_part).ok().map(|nanoseconds| nanoseconds / 1000),
    };
    Some(integer_part as i64 * micros_per_unit + (fraction * micros_per_unit as f64) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_all_formats_of_an_instant_equally() {
        const SECONDS: i128 = 1_357_005_723;
        let expected = Some(SECONDS as i64 * 1_000_000);
        for text in [
            "2013-01-01T02:02:03",
            "2013-01-01 02:02:03Z",
            "2013-01-01 02:02:03.000 UTC",
            "2012-12-31T21:02:03-05:00",
            "2013-01-01 03:02:03+01",
        ] {
            assert_eq!(parse_iso(text.as_bytes()).map(|span| span.start), expected, "{text}");
        }
        for unit in [1, 1000, 1_000_000, 1_000_000_000] {
            assert_eq!(from_unix(SECONDS * unit, 0.0), expected);
        }
        assert_eq!([from_unix(2013, 0.0), from_unix(20_130_101, 0.0)], [None, None]);
        for text in ["2013-02-30", "2013-1-1", "01/02/2013", "2013-01-01x", "2013-01-01T25:00:00"] {
            assert_eq!(parse_iso(text.as_bytes()), None, "{text}");
        }
    }
}
