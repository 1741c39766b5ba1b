//! Memory sizes, and their parsing.

use crate::error::{Error, Result};

pub(crate) const MIB: u64 = 1 << 20;

/// Parses a size such as `64M`, `1.5G` or `512MiB`, in powers of 1024, and returns it in bytes.
pub fn parse_size(text: &str) -> Result<u64> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|suffix| *suffix == unit);
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(0)) if number < MIB as f64 => {
            Err(Error::Usage("give a unit, as in 64M or 2G".into()))
        }
        (Ok(number), Some(power)) if number > 0.0 => {
            Ok((number * 1024_f64.powi(power as i32)) as u64)
        }
        _ => Err(Error::Usage("expected a size such as 64M or 2G".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_sizes_in_powers_of_1024() {
        for (text, bytes) in [
            ("64M", 64 << 20),
            ("2g", 2 << 30),
            ("1.5GiB", 3 << 29),
            ("8 kB", 8192),
            ("2000000", 2_000_000),
        ] {
            assert_eq!(parse_size(text).unwrap(), bytes, "{text}");
        }
        for text in ["", "M", "0", "64", "-1G", "12X", "1e3", "inf"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
