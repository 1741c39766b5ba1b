//! Formats numbers for display.

use crate::util::text::format_thousands;

const DEFAULT_DIGITS: i32 = 3;
const MAX_DIGITS: i32 = 7;

/// `value` to `digits` significant digits, without an exponent where that is shorter to read.
pub(super) fn format_significant(value: f64, digits: i32) -> String {
    // Rounding can carry into the next power of ten, as 999.7 does.
    let rounded: f64 = format!("{:.*e}", digits as usize - 1, value.abs()).parse().unwrap_or(value);
    let magnitude = libm::log10(rounded).floor();
    match rounded {
        0.0 => "0".into(),
        absolute if !(1e-4..1e12).contains(&absolute) => {
            format!("{value:.*e}", digits as usize - 1)
        }
        absolute if absolute >= 1000.0 && magnitude as i32 + 1 >= digits => {
            format!(
                "{}{}",
                if value < 0.0 { "-" } else { "" },
                format_thousands(value.abs().round() as u64)
            )
        }
        _ => format!("{value:.*}", (digits - 1 - magnitude as i32).max(0) as usize),
    }
}

/// A value to three significant digits, or "none".
pub(super) fn format_number(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("none".into(), |value| format_significant(value, DEFAULT_DIGITS))
}

/// Formats `values` with the fewest digits that make them distinct, up to `MAX_DIGITS`; otherwise
/// with `DEFAULT_DIGITS`.
pub(super) fn format_distinct<const N: usize>(values: [f64; N]) -> [String; N] {
    let format_all = |digits| values.map(|value| format_significant(value, digits));
    let are_distinct =
        |texts: &[String; N]| (0..N).all(|index| !texts[..index].contains(&texts[index]));
    (DEFAULT_DIGITS..=MAX_DIGITS)
        .map(format_all)
        .find(are_distinct)
        .unwrap_or_else(|| format_all(DEFAULT_DIGITS))
}

/// A value on an axis whose ticks are `step` apart.
pub(super) fn format_tick(value: f64, step: f64) -> String {
    // The epsilons keep a round value from falling just below its power of ten.
    let compute_exponent = |value: f64| (libm::log10(value.abs()) + 1e-9).floor() as i32;
    match value.abs() {
        absolute if absolute < step / 2.0 => "0".into(),
        absolute if !(1e-3..1e6).contains(&(absolute * (1.0 + 1e-9))) => {
            format!(
                "{value:.*e}",
                (compute_exponent(value) - compute_exponent(step)).max(0) as usize
            )
        }
        absolute if absolute >= 1000.0 && step >= 1.0 => format_significant(value, 1),
        _ => format!("{value:.*}", (-compute_exponent(step)).max(0) as usize),
    }
}

pub(super) fn format_range(bounds: [f64; 2]) -> String {
    format_distinct(bounds).join(" to ")
}

/// Formats `fraction` as a percentage, which is 0% or 100% only if it is exactly that.
pub(super) fn format_percent(fraction: f64) -> String {
    match 100.0 * fraction {
        value @ (0.0 | 100.0) => format!("{value}%"),
        ..0.1 => "<0.1%".into(),
        99.9.. => ">99.9%".into(),
        value => format!("{value:.1}%"),
    }
}

/// A p-value below this power of ten is displayed as an upper bound.
const MIN_LOG10_P: f64 = -100.0;

/// A p-value, from its logarithm so that it is never 0.
pub(super) fn format_p_value(log10_p: impl Into<Option<f64>>) -> String {
    match log10_p.into() {
        None => "none".into(),
        Some(log) if log >= -3.0 => format_significant(libm::exp10(log), 2),
        Some(log) if log >= MIN_LOG10_P => format!("{:.1e}", libm::exp10(log)),
        Some(_) => format!("< 1e{MIN_LOG10_P}"),
    }
}

/// A p-value within a sentence: `p = 0.03` or `p < 1e-100`.
pub(super) fn format_p_clause(log10_p: impl Into<Option<f64>>) -> String {
    let log10_p = log10_p.into();
    let equals = if log10_p.is_some_and(|log| log < MIN_LOG10_P) { "" } else { "= " };
    format!("p {equals}{}", format_p_value(log10_p))
}

/// An estimated count.
pub(super) fn format_estimated_count(value: f64) -> String {
    format_thousands(value.round() as u64)
}

pub(super) fn format_byte_size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.max(1).ilog(1024) {
        0 => format!("{bytes} B"),
        power => {
            format!("{:.2} {}", bytes as f64 / 1024_u64.pow(power) as f64, UNITS[power as usize])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_numbers_of_any_magnitude() {
        let formatted = [0.0, 8.887e-6, 0.13401, -0.5, 27.04, 15_078.4].map(format_number);
        assert_eq!(formatted, ["0", "8.89e-6", "0.134", "-0.500", "27.0", "15,078"]);
        assert_eq!(
            [0, 1023, 1536, 5 << 30].map(format_byte_size),
            ["0 B", "1023 B", "1.50 KiB", "5.00 GiB"]
        );
        assert_eq!(
            [999.0, 1000.0, 12_003_040.0].map(format_estimated_count),
            ["999", "1,000", "12,003,040"]
        );
        assert_eq!([999.7, 0.09996, 9.9996e-5].map(format_number), ["1,000", "0.100", "0.000100"]);
        assert_eq!(format_range([0.33301, 0.33334]), "0.3330 to 0.3333");
        assert_eq!(
            [0.0, 1e-9, 0.993, 0.99999, 1.0].map(format_percent),
            ["0%", "<0.1%", "99.3%", ">99.9%", "100%"]
        );
    }
}
