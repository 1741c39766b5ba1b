//! The escape that keeps a spreadsheet from evaluating a name, shared by the writer and the readers.
//!
//! The writer puts an apostrophe before a formula, and before a formula behind any number of
//! apostrophes. The readers remove one, so the mapping is invertible and `'tis` needs no escape.

/// The character that makes a spreadsheet treat a cell as text.
pub(crate) const ESCAPE_PREFIX: u8 = b'\'';

/// Whether `name` is written with [`ESCAPE_PREFIX`] before it.
#[inline]
pub(crate) fn needs_escape(name: &[u8]) -> bool {
    let prefix_count = name.iter().take_while(|&&byte| byte == ESCAPE_PREFIX).count();
    is_formula(&name[prefix_count..])
}

/// Whether `cell` is the escaped form of some name.
#[inline]
pub(crate) fn is_escaped(cell: &[u8]) -> bool {
    cell.first() == Some(&ESCAPE_PREFIX) && needs_escape(cell)
}

/// The name that `cell` stands for.
#[inline]
pub(crate) fn unescape_cell(cell: &[u8]) -> &[u8] {
    if is_escaped(cell) { &cell[1..] } else { cell }
}

fn is_formula(cell: &[u8]) -> bool {
    // Spreadsheets may trim leading whitespace before they look for a formula.
    match cell.trim_ascii_start() {
        [b'=', ..] => true,
        [b'+' | b'-' | b'@', operand @ ..] => !is_identifier(operand),
        _ => false,
    }
}

/// Whether `text` has only letters, digits, `_` and `.`, and so no operator, call or reference.
fn is_identifier(text: &[u8]) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_.".contains(character);
    str::from_utf8(text).is_ok_and(|text| text.chars().all(is_allowed))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_formulas_need_an_escape() {
        for name in ["=", "=a", "+1+1", "-1+1", "@SUM(A1)", "-a b", " =1", "\t@a!", "'=1", "''-a-"]
        {
            assert!(needs_escape(name.as_bytes()), "{name:?}");
        }
        for name in ["@alice", "@josé", "-7", "+1.5", "-", "@a_b.c", "a=b", "'", "'tis", "'-7"] {
            assert!(!needs_escape(name.as_bytes()), "{name:?}");
        }
    }

    proptest! {
        #[test]
        fn unescape_inverts_the_escape(name in "['=+@ a(-]{0,5}") {
            let cell = if needs_escape(name.as_bytes()) { format!("'{name}") } else { name.clone() };
            prop_assert!(!is_formula(cell.as_bytes()));
            prop_assert_eq!(unescape_cell(cell.as_bytes()), name.as_bytes());
        }
    }
}
