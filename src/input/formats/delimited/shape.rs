//! The schema of a text edge list: where its rows start, and how they are delimited and formatted.

use super::declared_schema::{DeclaredMetadata, HeaderConvention};
use super::size_line::SizeLine;
use super::unsupported;
use super::widths::RowWidthPolicy;
use crate::error::Result;
use crate::input::direction::DeclaredDirection;
use crate::input::schema::header::{self, HeaderSearch, LineStart, ListKind, TableHeader};
use crate::input::schema::{
    DeclaredSchema, EdgeLayout, SampleLimit, SampledColumn, TableSample, names,
};
use crate::input::source::partition::HivePartition;
use crate::input::text::blocks::TableBody;
use crate::input::text::fields::{
    ColumnStyle, MAX_COLUMNS, Separator, TextRow, find_next_line, strip_comment_prefix,
};
use crate::input::text::head::{FileHead, HeadRows, select_data_rows};
use crate::input::{ColumnKind, InputSummary, ReadContext};
use crate::message::{Note, NoteCode, Setting, message};

/// The schema against which every row of the body is validated.
#[derive(Debug)]
pub(super) struct EdgeListSchema {
    pub body: TableBody,
    pub layout: EdgeLayout,
    pub widths: RowWidthPolicy,
    /// The id format of each stored column.
    pub styles: Vec<ColumnStyle>,
    /// The values of the columns that follow the stored ones.
    pub partition_values: Vec<Vec<u8>>,
    /// Whether the first row has its first field in quotes.
    pub has_quoted_ids: bool,
    pub header: Option<TableHeader>,
    pub size_line: SizeLine,
    pub declared: DeclaredMetadata,
}

impl EdgeListSchema {
    /// Infers the schema. Returns an error if the file is ambiguous or not an edge list, and `None`
    /// if it is empty.
    pub fn infer_schema(
        head: &FileHead<'_>,
        partitions: &[HivePartition],
        summary: &mut InputSummary,
        context: &ReadContext<'_>,
    ) -> Result<Option<Self>> {
        let options = context.options;
        let declared = DeclaredMetadata::parse_comments(head)?;
        let separator = match options.delimiter {
            _ if declared.is_matrix() => Separator::WHITESPACE,
            Some(delimiter) => Separator(delimiter),
            None => head.detect_separator(header::has_endpoint_names),
        };
        let head_rows = head.parse_rows(separator)?;
        let mut rows = select_data_rows(&head_rows);
        rows.retain(|row| {
            !(row.has_comment_prefix && (declared.convention.is_some() || row.filled_width < 2))
        });
        if rows.is_empty() {
            let message = "its first 2 MiB contain only comments and blank lines";
            return if head.is_entire_file {
                Ok(None)
            } else {
                Err(head.create_error(None, message))
            };
        }

        let search = HeaderSearch {
            list_kind: ListKind::Edges,
            head,
            separator,
            rows: &rows,
            has_header: if declared.is_matrix() { Some(false) } else { options.header },
            requested_names: options.iter_column_names().collect(),
            partition_names: partitions.iter().map(|partition| partition.name.clone()).collect(),
        };
        let table_start = search.find_table_start()?;
        let is_header_unknown = table_start.header.is_none() && options.header.is_none();
        let size_line = match &rows[table_start.first_data_row..] {
            [first, ..] if declared.is_matrix() => SizeLine::from_matrix(head, first, &declared)?,
            below if is_header_unknown && options.columns.is_none() => {
                SizeLine::from_rows(head, below)
            }
            _ => SizeLine::Absent,
        };
        let (skipped_rows, data) =
            rows.split_at(table_start.first_data_row + usize::from(size_line.occupies_row()));
        let header = table_start.header;

        let min_width = if partitions.is_empty() || header.is_none() { 2 } else { 1 };
        let widths = RowWidthPolicy::from_rows(
            data,
            header.as_ref(),
            min_width,
            separator,
            &size_line,
            options,
        );
        let stored_column_count = (*widths.expected.end()).min(MAX_COLUMNS);
        let styles =
            Vec::from_iter((0..stored_column_count).map(|column| {
                ColumnStyle::from_fields(data.iter().map(|row| row.get_field(column)))
            }));
        let mut sample = build_sample(head.file, header.as_ref(), data, &styles);
        let partitions = Vec::from_iter(
            partitions
                .iter()
                .filter(|partition| !sample.get_column_names().contains(&partition.name)),
        );
        sample
            .columns
            .extend(partitions.iter().map(|partition| SampledColumn::from_partition(partition)));

        let declared_schema =
            build_declared_schema(&declared, &size_line, data, stored_column_count);
        let are_endpoints_unknown = options.columns.is_none()
            && names::find_named_endpoints(&sample.get_column_names()).is_none();
        if are_endpoints_unknown && !declared.is_matrix() {
            unsupported::reject_other_notations(head, data, header.is_some())?;
        }
        if are_endpoints_unknown && header.is_none() && declared_schema.endpoints.is_none() {
            widths.reject_adjacency_lists(head, data)?;
        }
        let candidates = EdgeLayout::select_candidate_columns(&sample, &declared_schema, context)?;
        let _memory = context.reserve_memory(
            if candidates.is_empty() { 0 } else { SampleLimit::INFERENCE_BYTES },
            "choosing the endpoints",
        )?;
        if let Some(first) = data.first().filter(|_| !candidates.is_empty()) {
            sample_more_rows(
                &mut sample,
                &candidates,
                &head.text[first.offset..],
                &widths,
                &styles,
            );
        }
        let layout = EdgeLayout::infer_layout(&sample, declared_schema, context)?;
        layout.update_summary(&sample, summary);
        summary.format = declared
            .convention
            .map(HeaderConvention::get_name)
            .or(layout.type_column.map(|_| "Gephi"));
        summary.separator = Some(separator.to_display_name());
        summary.validation_hints.is_whitespace_separated = separator == Separator::WHITESPACE;
        summary.skipped_rows = table_start.title_count as u64;
        if is_header_unknown
            && separator != Separator::WHITESPACE
            && rows.len() > 1
            && header::is_index_sequence(rows[0])
        {
            summary.notes.push(create_pandas_note());
        }

        let LineStart { offset, line } = header::find_body_start(header.as_ref(), skipped_rows);
        let has_numeric_endpoints = declared.is_matrix()
            || layout
                .endpoints
                .iter()
                .all(|&endpoint| styles.get(endpoint).is_some_and(|style| style.is_all_numeric));
        Ok(Some(Self {
            body: TableBody {
                offset,
                line,
                separator,
                allows_comment_prefix: !has_numeric_endpoints,
            },
            has_quoted_ids: data.first().is_some_and(|row| row.get_field(0).quoted),
            layout,
            widths,
            styles,
            partition_values: partitions.iter().map(|partition| partition.value.clone()).collect(),
            header,
            size_line,
            declared,
        }))
    }

    /// The styles of the source and target columns.
    pub fn get_endpoint_styles(&self) -> [ColumnStyle; 2] {
        self.layout.endpoints.map(|endpoint| self.styles.get(endpoint).copied().unwrap_or_default())
    }
}

/// Builds a sample of the columns that `styles` describes, with the cells of `rows`.
pub(super) fn build_sample(
    file: &str,
    header: Option<&TableHeader>,
    rows: &HeadRows<'_, '_>,
    styles: &[ColumnStyle],
) -> TableSample {
    let build_column = |(index, &style): (usize, &ColumnStyle)| {
        let name = header.and_then(|header| header.names.get(index)).cloned().unwrap_or_default();
        let kind = if style.has_integral_floats { ColumnKind::Floats } else { ColumnKind::Ids };
        let mut column = SampledColumn::new(name, kind);
        for field in rows.iter().map(|row| row.get_field(index)) {
            column.push(field.to_cell(&field.unescape_text(), style), SampleLimit::PREVIEW);
        }
        column
    };
    TableSample {
        file: file.into(),
        has_header: header.is_some(),
        is_frame: false,
        columns: styles.iter().enumerate().map(build_column).collect(),
    }
}

/// Replaces the cells of `columns` with those of as many rows of `text` as endpoint inference can
/// use.
fn sample_more_rows(
    sample: &mut TableSample,
    columns: &[usize],
    text: &[u8],
    widths: &RowWidthPolicy,
    styles: &[ColumnStyle],
) {
    let limit = SampleLimit::from_column_count(columns.len());
    let names = sample.get_column_names();
    columns.iter().for_each(|&column| sample.columns[column].cells.clear());
    let mut row = TextRow::default();
    let mut offset = 0;
    while offset < text.len()
        && !columns.iter().all(|&column| sample.columns[column].is_full(limit))
    {
        if strip_comment_prefix(&text[offset..]).is_some()
            || row.split_fields(text, offset, widths.separator).is_err()
        {
            offset = find_next_line(text, offset);
            continue;
        }
        offset = row.next_offset;
        let is_header = sample.has_header
            && columns.iter().all(|&column| row.get_field(column).raw == names[column]);
        if row.filled_width == 0 || is_header {
            continue;
        }
        for &column in columns {
            let field = row.get_field(column);
            sample.columns[column]
                .push(field.to_cell(&field.unescape_text(), styles[column]), limit);
        }
    }
}

/// The direction and columns that the file's convention declares.
fn build_declared_schema(
    declared: &DeclaredMetadata,
    size_line: &SizeLine,
    rows: &HeadRows<'_, '_>,
    width: usize,
) -> DeclaredSchema {
    let has_networkx_attributes =
        !rows.is_empty() && rows.iter().all(|row| row.get_field(2).raw.starts_with(b"{"));
    let is_rectangular =
        matches!(size_line, SizeLine::Matrix(size) if size.dimensions[0] != size.dimensions[1]);
    let value_columns = match declared.convention {
        Some(HeaderConvention::MatrixMarket { value_columns }) if 2 + value_columns <= width => {
            2..2 + value_columns
        }
        _ => 0..0,
    };
    DeclaredSchema {
        direction: if is_rectangular { DeclaredDirection::Bipartite } else { declared.direction },
        endpoints: (declared.convention.is_some() || has_networkx_attributes).then_some([0, 1]),
        value_columns,
    }
}

fn create_pandas_note() -> Note {
    let text = message![
        "The first row, 0,1, was read as an edge, but is also the header that pandas writes. Give ",
        Setting::HEADER,
        " if it is one, or ",
        Setting::NO_HEADER,
        " if not."
    ];
    Note::new(NoteCode::PossibleHeader, text)
}
