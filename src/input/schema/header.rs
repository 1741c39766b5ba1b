//! Finding the header of a table of text, and the titles above it, in edge lists and node lists.

use super::names;
use crate::error::Result;
use crate::graph::Name;
use crate::input::text::fields::{Field, Separator, TextRow, find_next_line, strip_comment_prefix};
use crate::input::text::head::{FileHead, HeadRow, HeadRows, PREAMBLE_ROWS, compute_modal_width};
use crate::message::{Setting, message};

/// A header may have this many more names than the rows have cells; those cells are omitted.
const MAX_EXTRA_NAMES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) enum ListKind {
    Edges,
    Nodes,
}

/// The search for a header among the first rows.
pub(in crate::input) struct HeaderSearch<'a, 't> {
    pub list_kind: ListKind,
    pub head: &'a FileHead<'t>,
    pub separator: Separator,
    /// The first rows, of which there is at least one.
    pub rows: &'a HeadRows<'a, 't>,
    /// The user's header option, if set.
    pub has_header: Option<bool>,
    /// The column names that the options reference.
    pub requested_names: Vec<&'a str>,
    /// The names of the columns that are encoded in directory names.
    pub partition_names: Vec<Vec<u8>>,
}

/// Where the table starts among the first rows.
pub(in crate::input) struct TableStart {
    pub header: Option<TableHeader>,
    pub title_count: usize,
    /// The first row below the titles and the header.
    pub first_data_row: usize,
}

#[derive(Clone, Debug)]
pub(in crate::input) struct TableHeader {
    /// A name for each column, perhaps an empty one.
    pub names: Vec<Vec<u8>>,
    /// The start of the next line, if the header is in a comment.
    after_comment: Option<LineStart>,
    /// Its row's fields as they were written.
    raw_fields: Vec<RawField>,
}

#[derive(Clone, Debug)]
struct RawField {
    raw: Vec<u8>,
    quoted: bool,
}

impl TableHeader {
    fn from_row(row: &TextRow<'_>) -> Self {
        let to_raw_field =
            |field: &Field<'_>| RawField { raw: field.raw.to_vec(), quoted: field.quoted };
        Self {
            names: row.to_column_names(),
            after_comment: None,
            raw_fields: row.fields.iter().map(to_raw_field).collect(),
        }
    }

    pub fn is_comment(&self) -> bool {
        self.after_comment.is_some()
    }

    /// The first field of its row.
    pub fn get_first_field(&self) -> Option<&[u8]> {
        self.raw_fields.first().map(|field| &field.raw[..])
    }

    /// Whether `row` is this header again, as where files were joined with `cat`.
    #[inline]
    pub fn is_repeated_by(&self, row: &TextRow<'_>) -> bool {
        let is_equal = |(expected, field): (&RawField, &Field<'_>)| {
            expected.raw == field.raw && expected.quoted == field.quoted
        };
        self.raw_fields.len() == row.fields.len()
            && self.raw_fields.iter().zip(&row.fields).all(is_equal)
            && !row.get_field(0).is_integer()
    }
}

/// The start of a line of a file.
#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct LineStart {
    pub offset: usize,
    pub line: u64,
}

/// Returns the start of the data: below `header` and the `skipped` rows. Subsequent lines with a
/// comment prefix may be rows of names.
pub(in crate::input) fn find_body_start(
    header: Option<&TableHeader>,
    skipped: &HeadRows<'_, '_>,
) -> LineStart {
    let after_rows = skipped
        .last()
        .map(|row| LineStart { offset: row.next_offset, line: row.line + row.line_count });
    let starts = after_rows.into_iter().chain(header.and_then(|header| header.after_comment));
    starts.max_by_key(|start| start.offset).unwrap_or(LineStart { offset: 0, line: 1 })
}

/// Whether `row` names an edge list's endpoints.
pub(in crate::input) fn has_endpoint_names(row: &TextRow<'_>) -> bool {
    names::find_named_endpoints(&row.to_column_names()).is_some()
}

/// pandas numbers the columns that it has no names for.
pub(in crate::input) fn is_index_sequence(row: &TextRow<'_>) -> bool {
    (0..).zip(&row.fields).all(|(column, name)| Name::new(name.raw) == Name::Number(column))
}

impl<'t> HeaderSearch<'_, 't> {
    pub fn find_table_start(&self) -> Result<TableStart> {
        if self.has_header == Some(false) {
            return Ok(TableStart { header: None, title_count: 0, first_data_row: 0 });
        }
        let width = compute_modal_width(&self.rows[(self.rows.len() / 2).min(PREAMBLE_ROWS)..]);
        if let Some(index) = self.find_row_with_known_names(width) {
            return Ok(self.with_header_at(index));
        }
        let first = self.find_first_non_title_row(width)?;
        if self.is_header_row(first) {
            return Ok(self.with_header_at(first));
        }
        if first > 0 && has_row_names(self.rows[first - 1], &self.rows[first..]) {
            return Ok(self.with_header_at(first - 1));
        }
        Ok(match self.find_commented_header(first, width) {
            None if self.has_header == Some(true) => self.with_header_at(first),
            header => TableStart { header, title_count: first, first_data_row: first },
        })
    }

    /// The table whose header is the row at `index`.
    fn with_header_at(&self, index: usize) -> TableStart {
        let mut header = TableHeader::from_row(self.rows[index]);
        if has_row_names(self.rows[index], &self.rows[index + 1..]) {
            header.names.insert(0, Vec::new());
        }
        TableStart { header: Some(header), title_count: index, first_data_row: index + 1 }
    }

    /// How many columns at the start of a row are likely to contain nodes.
    fn count_id_columns(&self) -> usize {
        let is_one_column = !self.partition_names.is_empty() && compute_modal_width(self.rows) == 1;
        if self.list_kind == ListKind::Nodes || is_one_column { 1 } else { 2 }
    }

    fn get_preamble(&self) -> &HeadRows<'_, 't> {
        &self.rows[..self.rows.len().min(PREAMBLE_ROWS)]
    }

    /// Whether `row` has the shape of a data row of `width` fields.
    fn matches_width(&self, row: &TextRow<'_>, width: usize) -> bool {
        let last_filled = self.rows.last().map_or_default(|last| last.filled_width);
        let min_width = last_filled.clamp(self.count_id_columns(), 2);
        (min_width..=width).contains(&row.filled_width) && row.width >= width
    }

    /// Whether `names` include those that the options reference or, if there are none, well-known
    /// names.
    fn are_known_names(&self, names: &[Vec<u8>]) -> bool {
        let all_names = [names, &self.partition_names].concat();
        let is_stored =
            |name: &&str| names::find_column_by_name(&self.partition_names, name).is_none();
        if self.requested_names.iter().any(is_stored) {
            return self
                .requested_names
                .iter()
                .all(|name| names::find_column_by_name(&all_names, name).is_some());
        }
        match self.list_kind {
            ListKind::Edges => names::find_named_endpoints(&all_names)
                .is_some_and(|endpoints| endpoints.iter().any(|&endpoint| endpoint < names.len())),
            ListKind::Nodes => names.first().is_some_and(|name| names::is_identifier(name)),
        }
    }

    /// Returns the index of the row with known names that precedes all data.
    fn find_row_with_known_names(&self, width: usize) -> Option<usize> {
        let is_known = |index: usize| {
            let row = self.rows[index];
            (row.filled_width <= width + MAX_EXTRA_NAMES || !self.requested_names.is_empty())
                && self.are_known_names(&row.to_column_names())
        };
        let is_data = |index: usize| {
            // A node need never occur again in its list.
            let recurs = self.list_kind == ListKind::Nodes && self.requested_names.is_empty()
                || self.has_recurring_id(index);
            self.rows[index].starts_with_integer_pair()
                || self.matches_width(self.rows[index], width) && recurs
        };
        // In whitespace-separated text a header has one word per column; a row with more is a
        // title.
        let is_no_sentence = |row: &HeadRow<'_>| {
            let line = self.head.text[row.offset..row.next_offset].trim_ascii();
            row.filled_width <= width || line.iter().any(|byte| b"\t,;|".contains(byte))
        };
        // Of a title such as "Links from A to B" and a header below it, the header fits the data.
        (0..self.get_preamble().len())
            .take_while(|&index| index == 0 || !is_data(index - 1) || is_known(index - 1))
            .filter(|&index| is_known(index) && is_no_sentence(self.rows[index]))
            .min_by_key(|&index| !self.matches_width(self.rows[index], width))
    }

    /// Returns the index of the first row that is not a title. Above numeric rows, a row without
    /// numbers is a title or the header.
    fn find_first_non_title_row(&self, width: usize) -> Result<usize> {
        let rows = self.rows;
        let id_column_count = self.count_id_columns();
        let is_numbered = |row: &&HeadRow<'_>| row.starts_with_integers(id_column_count);
        let first_numeric_row =
            self.get_preamble().iter().position(is_numbered).filter(|&numeric_start| {
                rows[numeric_start..]
                    .iter()
                    .all(|row| is_numbered(row) || row.filled_width < id_column_count)
            });
        let is_title = |index: usize| {
            let row = rows[index];
            let is_above_numbers =
                first_numeric_row.is_some_and(|numeric_start| index < numeric_start);
            let is_count = row.filled_width < 2 && row.get_field(0).is_integer();
            let could_be_data = self.matches_width(row, width)
                || row.starts_with_integer_pair()
                || !is_above_numbers
                    && (self.list_kind == ListKind::Nodes || self.has_recurring_id(index));
            width >= id_column_count && !is_count && !could_be_data
        };
        let candidates = self.get_preamble().len().min(rows.len() - 1);
        let first = (0..candidates).take_while(|&index| is_title(index)).count();

        let has_words_above = |&numeric_start: &usize| {
            numeric_start > first + 1
                && starts_with_words(rows[numeric_start - 1])
                && !(first..numeric_start).any(|index| self.has_recurring_id(index))
        };
        let Some(numeric_start) = first_numeric_row.filter(has_words_above) else {
            return Ok(first);
        };
        let is_followed_by_gap =
            |index: usize| rows[index + 1].line > rows[index].line + rows[index].line_count;
        let could_be_data = |&index: &usize| {
            self.matches_width(rows[index], width)
                && starts_with_words(rows[index])
                && !is_followed_by_gap(index)
        };
        match (first..numeric_start - 1).find(could_be_data) {
            Some(index) if self.has_header.is_none() => {
                let cause = "rows of words appear above rows of numbers, and could be titles or ";
                let message = match self.list_kind {
                    ListKind::Edges => message![
                        cause,
                        "edges. Give ",
                        Setting::HEADER,
                        " to skip them, or ",
                        Setting::NO_HEADER,
                        " to read them"
                    ],
                    ListKind::Nodes => {
                        message![cause, "nodes. Put a header such as id right above the nodes"]
                    }
                };
                Err(self.head.create_error(rows[index].line, message))
            }
            _ => Ok(numeric_start - 1),
        }
    }

    /// Whether the row at `index` differs from those below it as a header does.
    fn is_header_row(&self, index: usize) -> bool {
        let row = self.rows[index];
        let below = &self.rows[index + 1..];
        let is_unnamed_index =
            row.get_field(0).raw.is_empty() && row.filled_width > self.count_id_columns();
        let is_above_words = is_index_sequence(row)
            && below.len() >= 2
            && below.iter().all(|row| starts_with_words(row));
        !below.is_empty()
            && (is_unnamed_index
                || is_above_words
                || self.is_header_of_values(row, below) && !self.has_recurring_id(index)
                || are_column_names(&row.to_column_names(), below))
    }

    /// Whether `row` has words above numeric or date columns, or an attribute name above other
    /// values.
    fn is_header_of_values(&self, row: &TextRow<'_>, below: &HeadRows<'_, '_>) -> bool {
        let is_word_above_values = |&column: &usize| {
            let name = row.get_field(column);
            let is_absent = |field: &Field<'_>| field.raw.is_empty() || field.is_missing_value();
            let mut values = below
                .iter()
                .map(|row| row.get_field(column))
                .filter(|field| !is_absent(field))
                .peekable();
            let is_attribute =
                row.filled_width > self.count_id_columns() && names::is_attribute(name.raw);
            let differs = |value: Field<'_>| {
                !is_word(value) || is_attribute && !names::is_attribute(value.raw)
            };
            is_word(name) && !name.raw.is_empty() && values.peek().is_some() && values.all(differs)
        };
        let columns = (0..row.fields.len()).filter(is_word_above_values).count();
        // One word above one number could be an edge between a named node and a numbered one.
        let is_node_header = self.count_id_columns() == 1 && is_word_above_values(&0);
        starts_with_words(row) && (columns * below.len() >= 2 || is_node_header)
    }

    /// Whether one of the first ids of the row at `index`, or its first or last word, is an id of
    /// a later row.
    fn has_recurring_id(&self, index: usize) -> bool {
        let id_columns = self.count_id_columns();
        let get_ids = |row: &HeadRow<'_>| {
            Vec::from_iter(
                (0..id_columns).map(|column| row.get_field(column).unescape_text().into_owned()),
            )
        };
        let row = self.rows[index];
        let row_ids = get_ids(row);
        let has_other_width = self.rows.last().is_some_and(|last| last.width != row.width);
        let words = Vec::from_iter(
            row.fields.iter().flat_map(|field| field.split_words()).filter(|_| has_other_width),
        );
        let is_named = |name: &Vec<u8>| {
            row_ids.contains(name)
                || words.first().into_iter().chain(words.last()).any(|word| word.raw == name)
        };
        let later_ids = self.rows[index + 1..]
            .iter()
            .map(|row| get_ids(row))
            .filter(|later_ids| *later_ids != row_ids);
        later_ids.flatten().any(|name| !name.is_empty() && is_named(&name))
    }

    /// A comment above the table that names its columns: any with known names, such as
    /// `# FromNodeId ToNodeId`, or else the last, if it differs from the rows as a header does.
    fn find_commented_header(&self, first: usize, width: usize) -> Option<TableHeader> {
        let data = &self.rows[first..];
        let mut comments = Vec::new();
        let mut next = LineStart { offset: 0, line: 1 };
        while next.offset < data[0].offset {
            let offset = next.offset;
            next =
                LineStart { offset: find_next_line(self.head.text, offset), line: next.line + 1 };
            let line = &self.head.text[offset..next.offset];
            if strip_comment_prefix(line).is_some() {
                comments.push((line, next));
            }
        }
        let as_header = |(index, &(line, after)): (usize, &(&'t [u8], LineStart))| {
            let row = self.parse_comment_row(line, width)?;
            let names = row.to_column_names();
            // In a sentence, spaces follow the comment prefix and separate the words.
            let is_sentence = self.separator == Separator::WHITESPACE
                && strip_comment_prefix(line)?.starts_with(b" ");
            let differs_as_a_header = || {
                let is_stated_or_evident =
                    self.has_header == Some(true) || self.is_header_of_values(&row, data);
                are_column_names(&names, data)
                    || !is_sentence && self.matches_width(data[0], width) && is_stated_or_evident
            };
            let is_header = self.are_known_names(&names) || index == 0 && differs_as_a_header();
            let mut raw_row = TextRow::default();
            raw_row.split_fields(line, 0, self.separator).ok()?;
            is_header.then(|| TableHeader {
                names,
                after_comment: Some(after),
                ..TableHeader::from_row(&raw_row)
            })
        };
        comments.iter().rev().take(PREAMBLE_ROWS).enumerate().find_map(as_header)
    }

    /// A comment's words, if there is one for each of `width` columns, perhaps after a label such
    /// as Zeek's `#fields`.
    fn parse_comment_row(&self, line: &'t [u8], width: usize) -> Option<TextRow<'t>> {
        let mut row = TextRow::default();
        row.split_fields(strip_comment_prefix(line)?, 0, self.separator).ok()?;
        if self.separator == Separator::TAB && line.starts_with(b"\t") {
            row.fields.insert(0, Field::default());
        }
        let label = row.get_field(0).raw;
        if row.fields.len() == width + 1
            && (label.is_empty() || label == b"fields" || label.ends_with(b":"))
        {
            row.fields.remove(0);
        }
        (row.fields.len() == width).then_some(row)
    }
}

fn is_word(field: Field<'_>) -> bool {
    !field.is_number() && !field.is_date() && !field.is_missing_value()
}

fn starts_with_words(row: &TextRow<'_>) -> bool {
    is_word(row.get_field(0)) && is_word(row.get_field(1))
}

/// Whether `names` are `node1,node2`, `userId,movieId` or the like, above names of another kind.
fn are_column_names(names: &[Vec<u8>], below: &HeadRows<'_, '_>) -> bool {
    let first = usize::from(names.first().is_some_and(Vec::is_empty));
    let [source, target, ..] = &names[first..] else { return false };
    let is_known_pair = names::find_paired_endpoints(names).is_some_and(|pair| {
        let [source, _] = pair.endpoints;
        // A small example calls its nodes a and b, or all of them by one letter.
        let could_be_nodes = names[source].eq_ignore_ascii_case(b"a")
            || names[source].len() == 1
                && below.iter().any(|row| row.get_field(source).raw.len() == 1);
        // Room1 and Room2 may be nodes, but hardly Acc_A and Acc_B.
        let is_lettered = names[source].ends_with(b"_A") || names[source].ends_with(b"_a");
        !could_be_nodes && (is_lettered || pair.stem.iter().all(|word| names::is_entity_type(word)))
    });
    let are_entity_ids = names::are_distinct_entity_types([source, target])
        && [source, target].iter().all(|name| names::is_known_entity_id(name));
    let get_letter_prefix =
        |name: &[u8]| Vec::from_iter(name.iter().copied().take_while(u8::is_ascii_alphabetic));
    let is_similar = |row: &&HeadRow<'_>| {
        [first, first + 1].iter().any(|&column| {
            [source, target].iter().any(|name| {
                get_letter_prefix(row.get_field(column).raw) == get_letter_prefix(name)
                    && !get_letter_prefix(name).is_empty()
            })
        })
    };
    (is_known_pair || are_entity_ids || names::are_generated_names(names))
        && !below.iter().any(is_similar)
}

/// R writes no name above its row names.
fn has_row_names(header: &TextRow<'_>, data: &HeadRows<'_, '_>) -> bool {
    header.width >= 2
        && header.fields.iter().all(|name| name.quoted)
        && data.iter().all(|row| row.width == header.width + 1 && row.get_field(0).quoted)
        && !data.is_empty()
}
