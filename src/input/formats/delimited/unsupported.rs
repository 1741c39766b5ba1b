//! Rejects text that splits into columns, but whose fields are fragments of another notation.

use std::collections::HashSet;

use crate::error::Result;
use crate::input::Format;
use crate::input::text::fields::{Field, TextRow, is_line_end};
use crate::input::text::head::{FileHead, HeadRows};
use crate::message::{Message, Setting, message};

/// Two shorter rows of integers are more likely two edges with values.
const MIN_TRANSPOSED_EDGES: usize = 5;

/// Returns an error for such text. `rows` are the first rows below any header, whose names do not
/// identify the endpoints.
pub(super) fn reject_other_notations(
    head: &FileHead<'_>,
    rows: &HeadRows<'_, '_>,
    has_header: bool,
) -> Result<()> {
    let all_match = |column: usize, predicate: fn(Field<'_>) -> bool| {
        rows.iter().all(|row| predicate(row.get_field(column)))
    };
    let is_transposed = head.is_entire_file
        && rows.len() == 2
        && rows.iter().all(|row| row.filled_width >= MIN_TRANSPOSED_EDGES && row.is_all_integers());
    let has_lists = all_match(0, |field| !field.quoted && field.raw.ends_with(b":"))
        || all_match(0, |field| field.is_integer())
            && all_match(1, is_list_of_integers)
            && !all_match(1, |field| field.is_integer() || field.raw.is_empty());
    let message: Message = if rows.is_empty() {
        return Ok(());
    } else if is_transposed {
        "it looks like a row of sources above a row of targets. Transpose it".into()
    } else if has_lists {
        message![
            "it looks like adjacency lists (node: neighbours), not an edge list. Give ",
            Format::Adjlist.to_setting()
        ]
    } else if all_match(0, has_open_bracket) || all_match(1, has_open_bracket) {
        "its rows look like printed tuples or objects, whose brackets would end up in the names. \
         Remove the brackets and any text before them"
            .into()
    } else if !has_header && rows.iter().all(|row| has_late_attributes(row)) {
        "it looks like NetworkX's edge list, with spaces in its names. Write it with \
         delimiter=\"\\t\""
            .into()
    } else if rows.iter().all(|row| is_triple(row)) {
        message![
            "it is RDF: a subject, a predicate and an object or a literal on each line. ",
            Setting::COLUMNS.with_value("1,3"),
            " links each subject to its objects, literals included"
        ]
    } else if is_lgl(head, rows) {
        "it looks like LGL, in which \"# node\" opens a list of that node's neighbours. Export \
         its edges one to a row, as igraph's NCOL has them"
            .into()
    } else {
        return Ok(());
    };
    Err(head.create_error(None, message))
}

fn is_list_of_integers(field: Field<'_>) -> bool {
    let inner = field.raw.strip_prefix(b"[").and_then(|remaining| remaining.strip_suffix(b"]"));
    Field::from_unquoted(inner.unwrap_or(field.raw)).split_words().all(Field::is_integer)
}

/// Whether a bracket opens in the field and does not close, as in `(1` and `Edge(1`.
fn has_open_bracket(field: Field<'_>) -> bool {
    let count_bytes = |bracket: u8| field.raw.iter().filter(|&&byte| byte == bracket).count();
    !field.quoted
        && (count_bytes(b'(') > count_bytes(b')') || count_bytes(b'[') > count_bytes(b']'))
}

/// Whether NetworkX's `{...}` appears inside an endpoint, or after more than two words.
fn has_late_attributes(row: &TextRow<'_>) -> bool {
    let starts_attributes = |word: &[u8]| word.starts_with(b"{'") || word.starts_with(b"{}");
    let is_inside = |field: &Field<'_>| {
        !field.quoted && field.raw.split(|&byte| byte == b' ').skip(2).any(starts_attributes)
    };
    let index = row.fields.iter().position(|field| starts_attributes(field.raw));
    let between = index.and_then(|index| row.fields.get(2..index)).unwrap_or_default();
    row.fields.iter().take(2).any(is_inside) || between.iter().any(|field| !field.is_number())
}

fn is_triple(row: &TextRow<'_>) -> bool {
    row.filled_width >= 3
        && row.get_field(1).raw.starts_with(b"<")
        && row.get_field(row.filled_width - 1).raw.ends_with(b".")
}

/// Whether the file opens with `# word`, has more such lines, and the words start other rows too.
fn is_lgl(head: &FileHead<'_>, rows: &HeadRows<'_, '_>) -> bool {
    let text = &head.text[..rows.last().map_or_default(|row| row.offset)];
    if !text.starts_with(b"# ") || rows.iter().any(|row| row.filled_width > 2) {
        return false;
    }
    let neighbors: HashSet<_> = rows.iter().map(|row| row.get_field(0).raw).collect();
    let comments =
        text.split(|&byte| is_line_end(byte)).filter_map(|line| line.strip_prefix(b"# "));
    let nodes = Vec::from_iter(comments.map(<[u8]>::trim_ascii));
    let are_words = nodes.iter().all(|node| !node.iter().any(u8::is_ascii_whitespace));
    let is_among_rows = text[rows[0].offset..].contains(&b'#');
    are_words && is_among_rows && nodes.iter().any(|node| neighbors.contains(node))
}
