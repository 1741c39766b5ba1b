//! Truncates names to a column's width while keeping them distinct.

use unicode_width::UnicodeWidthChar;

use crate::util::text::escape_control_chars;

/// More than any column shows. A whole name of 256 KiB would take up to 6 MiB once escaped.
const MAX_EXCERPT_BYTES: usize = 1024;

/// Truncates each of `names` to `width` terminal columns. The middle is elided, since some names,
/// such as paths, share a prefix and others a suffix. If two results would be equal, each displays
/// the part where they differ instead.
pub fn truncate_names<'a>(names: impl IntoIterator<Item = &'a str>, width: usize) -> Vec<String> {
    let names = Vec::from_iter(names);
    let truncated =
        Vec::from_iter(names.iter().map(|name| elide_middle(&escape_ends(name), width)));
    let disambiguate = |index: usize| {
        let name = names[index];
        let collisions = (0..names.len())
            .filter(|&other| other != index && truncated[other] == truncated[index]);
        let Some(difference) =
            collisions.map(|other| count_common_prefix(name, names[other])).max()
        else {
            return truncated[index].clone();
        };
        let before = escape_suffix(&name[..difference]);
        let excerpt = [&before[..], &escape_prefix(&name[difference..])].concat();
        truncate_around(&excerpt, before.len(), width)
    };
    (0..names.len()).map(disambiguate).collect()
}

/// The length in bytes of the prefix that both share.
fn count_common_prefix(left: &str, right: &str) -> usize {
    left.chars().zip(right.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

fn escape_prefix(text: &str) -> Vec<char> {
    escape_control_chars(&text[..text.floor_char_boundary(MAX_EXCERPT_BYTES)]).chars().collect()
}

fn escape_suffix(text: &str) -> Vec<char> {
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_EXCERPT_BYTES));
    escape_control_chars(&text[start..]).chars().collect()
}

fn escape_ends(name: &str) -> Vec<char> {
    let (head, tail) = name.split_at(name.floor_char_boundary(name.len() / 2));
    [escape_prefix(head), escape_suffix(tail)].concat()
}

/// Returns how many of the first `characters` fit in `width` columns. A CJK character uses two.
fn count_fitting_chars<'a>(characters: impl IntoIterator<Item = &'a char>, width: usize) -> usize {
    let mut used_width = 0;
    let fits = |character: &&char| {
        used_width += character.width().unwrap_or(0);
        used_width <= width
    };
    characters.into_iter().take_while(fits).count()
}

fn elide_middle(name: &[char], width: usize) -> String {
    if count_fitting_chars(name, width) == name.len() {
        return name.iter().collect();
    }
    let head_width = width / 3;
    let head = count_fitting_chars(name, head_width);
    let tail = count_fitting_chars(name.iter().rev(), width - head_width - 1);
    name[..head].iter().chain(&['…']).chain(&name[name.len() - tail..]).collect()
}

/// Returns the part of `name` that is centred on the character at `index`.
fn truncate_around(name: &[char], index: usize, width: usize) -> String {
    let last_start = name.len() - count_fitting_chars(name.iter().rev(), width);
    let start = last_start.min(index - count_fitting_chars(name[..index].iter().rev(), width / 2));
    let end = start + count_fitting_chars(&name[start..], width);
    let mut visible = name[start..end].to_vec();
    if start > 0 {
        visible[0] = '…';
    }
    if end < name.len() {
        visible[end - start - 1] = '…';
    }
    visible.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::truncate_names;

    #[test]
    fn elides_middle_of_long_names() {
        let names = [
            "東京大学理学部物理学科",
            "short",
            "/Science/Physics/Optics",
            "Économie de la région nord",
        ];
        assert_eq!(
            truncate_names(names, 12),
            ["東京…理学科", "short", "/Sci…/Optics", "Écon…on nord"]
        );
    }

    #[test]
    fn keeps_names_distinct_when_only_middle_differs() {
        let names = ["Faculty of Law, main campus", "Faculty of Art, main campus"];
        assert_eq!(truncate_names(names, 12), ["…y of Law, …", "…y of Art, …"]);
    }
}
