//! Reading a node list in text.

use std::sync::Mutex;

use super::shape::build_sample;
use crate::error::{Error, Result};
use crate::input::records::RowError;
use crate::input::schema::header::{self, HeaderSearch, LineStart, ListKind, TableHeader};
use crate::input::schema::{NodeLayout, names};
use crate::input::source::stream::TextSource;
use crate::input::text::blocks::{BLOCK_BYTES, BlockReader, TableBody};
use crate::input::text::fields::{
    ColumnStyle, MAX_COLUMNS, Separator, TextRow, UNCLOSED_QUOTE_MESSAGE, find_next_line,
    is_comment, strip_comment_prefix,
};
use crate::input::text::head::{FileHead, HeadRows, select_data_rows};
use crate::input::{Cell, InputSummary, NodeListWriter, ReadContext};
use crate::message::{Note, NoteCode};
use crate::util::text::{format_count, get_base_name, truncate_for_display};

/// The schema against which every row of a node list is validated.
struct NodeListSchema {
    body: TableBody,
    header: Option<TableHeader>,
    width: usize,
    layout: NodeLayout,
    node_style: ColumnStyle,
    class_style: ColumnStyle,
    /// Whether the majority of nodes in the first rows are numeric, so that a word such as `Total`
    /// causes a warning.
    expects_numbers: bool,
}

/// The non-numeric names in a list whose other names are numeric.
#[derive(Default)]
struct NonNumericNames {
    count: u64,
    first: Option<String>,
}

pub(in crate::input) fn read_nodes(
    source: TextSource<'_>,
    class_column: Option<&str>,
    edges: &[InputSummary],
    list: &mut NodeListWriter<'_>,
    context: &ReadContext<'_>,
) -> Result<()> {
    let file = &source.name.clone();
    let schema =
        NodeListSchema::infer_schema(&FileHead::from_source(&source)?, class_column, edges, list)?;
    // One thread, so that classes are numbered in input order. There are far fewer nodes than arcs.
    let _memory = context.with_single_thread().reserve_parsers(0, file)?;
    let list = Mutex::new(list);
    let parse = |non_numeric: &mut NonNumericNames, text: &[u8]| {
        schema.parse_block(file, text, &mut list.lock().unwrap(), non_numeric)
    };
    let blocks = BlockReader::new(source, schema.body, BLOCK_BYTES);
    let non_numeric = blocks.parse_blocks(context.job, 1, NonNumericNames::default, parse)?;
    list.into_inner()
        .unwrap()
        .notes
        .extend(non_numeric.iter().filter_map(|non_numeric| non_numeric.to_note(file)));
    Ok(())
}

impl NonNumericNames {
    fn add_name(&mut self, name: &[u8]) {
        self.count += 1;
        self.first.get_or_insert_with(|| truncate_for_display(name));
    }

    fn to_note(&self, file: &str) -> Option<Note> {
        let text = format!(
            "Most ids in {} are integers, but not in {}, such as \"{}\". Those were kept as nodes.",
            get_base_name(file),
            format_count(self.count, "row"),
            self.first.as_ref()?
        );
        Some(Note::new(NoteCode::StrayNames, text))
    }
}

impl NodeListSchema {
    fn infer_schema(
        head: &FileHead<'_>,
        class_column: Option<&str>,
        edges: &[InputSummary],
        list: &mut NodeListWriter<'_>,
    ) -> Result<Self> {
        let separator = detect_separator(head, edges);
        let head_rows = head.parse_rows(separator)?;
        let rows = select_data_rows(&head_rows);
        if rows.is_empty() {
            return Err(head.create_error(None, "it lists no nodes"));
        }
        let search = HeaderSearch {
            list_kind: ListKind::Nodes,
            head,
            separator,
            rows: &rows,
            has_header: None,
            requested_names: class_column
                .into_iter()
                .filter(|name| name.parse::<usize>().is_err())
                .collect(),
            partition_names: Vec::new(),
        };
        let table_start = search.find_table_start()?;
        let (skipped_rows, data) = rows.split_at(table_start.first_data_row);
        if data.is_empty()
            && head.is_entire_file
            && !head_rows.iter().any(|row| row.has_comment_prefix)
        {
            return Err(head.create_error(None, "it has a header, but lists no nodes"));
        }
        let width = compute_width(table_start.header.as_ref(), data).min(MAX_COLUMNS);
        let styles =
            Vec::from_iter((0..width).map(|column| {
                ColumnStyle::from_fields(data.iter().map(|row| row.get_field(column)))
            }));
        let sample = build_sample(head.file, table_start.header.as_ref(), data, &styles);
        let layout =
            NodeLayout::infer_layout(&sample, class_column, list.is_bipartite, &mut list.notes)?;
        // A list may name a node NA, as its edge list may.
        let node_style = ColumnStyle { is_majority_numeric: false, ..styles[layout.node] };
        if table_start.header.is_none() && !node_style.is_all_numeric {
            list.possible_header =
                data.first().map(|row| row.get_field(0).unescape_text().into_owned());
        }
        let LineStart { offset, line } =
            header::find_body_start(table_start.header.as_ref(), skipped_rows);
        let body = TableBody {
            offset,
            line,
            separator,
            allows_comment_prefix: !node_style.is_all_numeric,
        };
        Ok(Self {
            body,
            header: table_start.header,
            width,
            layout,
            node_style,
            class_style: layout.class.map_or_default(|column| styles[column]),
            expects_numbers: styles[layout.node].is_majority_numeric,
        })
    }

    /// Adds the complete rows in `text` to `list`, and returns their line count.
    fn parse_block(
        &self,
        file: &str,
        text: &[u8],
        list: &mut NodeListWriter<'_>,
        non_numeric: &mut NonNumericNames,
    ) -> Result<u64> {
        let mut row = TextRow::default();
        let mut offset = 0;
        let mut line_count = 0;
        while offset < text.len() {
            if is_comment(&text[offset..], self.body.allows_comment_prefix) {
                offset = find_next_line(text, offset);
                line_count += 1;
                continue;
            }
            let create_error = |message| Error::new_input(file, Some(line_count), message);
            row.split_fields(text, offset, self.body.separator)
                .map_err(|_| create_error(UNCLOSED_QUOTE_MESSAGE.into()))?;
            self.process_row(&row, &text[offset..row.next_offset], list, non_numeric)
                .map_err(|error| error.into_error(create_error))?;
            offset = row.next_offset;
            line_count += row.line_count;
        }
        Ok(line_count)
    }

    fn process_row(
        &self,
        row: &TextRow<'_>,
        line: &[u8],
        list: &mut NodeListWriter<'_>,
        non_numeric: &mut NonNumericNames,
    ) -> Result<(), RowError> {
        let is_comment_row = strip_comment_prefix(line).is_some() && row.filled_width != self.width;
        let is_header = self.header.as_ref().is_some_and(|header| header.is_repeated_by(row));
        if row.filled_width == 0 || is_comment_row || is_header {
            return Ok(());
        }
        let node = row.get_field(self.layout.node);
        if row.filled_width > self.width && (self.layout.class.is_some() || !node.is_integer()) {
            return Err(format!(
                "\"{}\" has {}, but other rows have {} (separator: {}). Quote a name or class that \
                 contains the separator",
                truncate_for_display(line.trim_ascii()),
                format_count(row.filled_width as u64, "field"),
                self.width,
                self.body.separator.to_display_name()
            )
            .into());
        }
        let name = node.unescape_text();
        if self.expects_numbers
            && !node.is_integer()
            && node.parse_integral_float().is_none()
            && !name.is_empty()
        {
            non_numeric.add_name(&name);
        }
        let class = self.layout.class.map_or_default(|column| row.get_field(column));
        let class_name = class.unescape_text();
        list.process_row(&self.layout, |column| match column {
            _ if column == self.layout.node => node.to_cell(&name, self.node_style),
            _ if Some(column) == self.layout.class => class.to_cell(&class_name, self.class_style),
            _ => Cell::Text(row.get_field(column).raw),
        })
    }
}

/// Returns the detected separator, or `Separator::NONE` if each row is one name.
fn detect_separator(head: &FileHead<'_>, edges: &[InputSummary]) -> Separator {
    let separator = head.detect_separator(header::has_endpoint_names);
    let head_rows = head.parse_rows(separator).unwrap_or_default();
    let rows = select_data_rows(&head_rows);
    let has_single_field_header = rows
        .first()
        .is_some_and(|row| row.width == 1 && names::is_identifier(row.get_field(0).raw));
    let has_single_field_names =
        rows.iter().skip(1).any(|row| row.width == 1 && !row.get_field(0).is_number());
    let may_have_spaces = |edges: &InputSummary| {
        edges.validation_hints.has_spaces_in_names
            || has_single_field_names && !edges.validation_hints.is_whitespace_separated
    };
    let has_bare_names = separator == Separator::WHITESPACE
        && edges.iter().any(may_have_spaces)
        && !head.text.contains(&b'"');
    if has_single_field_header || has_bare_names { Separator::NONE } else { separator }
}

/// The width of the header or the first row. In a list of up to two columns without a header, it
/// is that of the widest row, since only some nodes may have a class.
fn compute_width(header: Option<&TableHeader>, rows: &HeadRows<'_, '_>) -> usize {
    let is_bare = header.is_none() && rows.iter().all(|row| row.filled_width <= 2);
    let widths = rows.iter().take(if is_bare { rows.len() } else { 1 }).map(|row| row.filled_width);
    let last_named =
        header.and_then(|header| header.names.iter().rposition(|name| !name.is_empty()));
    widths.chain(last_named.map(|last| last + 1)).max().unwrap_or(1)
}
