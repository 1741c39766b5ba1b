//! A table's columns with their first cells, in the same form for every format.

use super::names;
use crate::error::{Error, Result};
use crate::graph::Name;
use crate::input::source::partition::HivePartition;
use crate::input::{Cell, CellBuffer, ColumnKind};
use crate::message::{Message, Setting, message};
use crate::util::text::{format_count, truncate_for_display};
use core::fmt::NumBuffer;

/// The maximum number of columns that endpoint inference considers.
const MAX_CANDIDATE_COLUMNS: usize = 32;
const MAX_LISTED_COLUMNS: usize = 12;

/// The per-column size limit of a sample.
#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct SampleLimit {
    max_rows: usize,
    max_text_bytes: usize,
}

impl SampleLimit {
    /// Sufficient to determine a column's content type.
    pub const PREVIEW: Self = Self { max_rows: 1000, max_text_bytes: 128 << 10 };
    /// The memory of a sample for endpoint inference, including the hashes of its ids.
    pub const INFERENCE_BYTES: u64 = 4 << 20;

    /// A limit that is sufficient to find which of `column_count` columns overlap, even if the rows
    /// are sorted.
    pub fn from_column_count(column_count: usize) -> Self {
        const CELLS: usize = 3 << 15;
        const TEXT_BYTES: usize = 1 << 20;
        Self {
            max_rows: CELLS / column_count.max(1),
            max_text_bytes: TEXT_BYTES / column_count.max(1),
        }
    }
}

#[derive(Debug)]
pub(in crate::input) struct TableSample {
    /// The table's name in messages.
    pub file: String,
    pub has_header: bool,
    /// Whether it is a data frame, whose labels may be numbers.
    pub is_frame: bool,
    pub columns: Vec<SampledColumn>,
}

#[derive(Debug)]
pub(in crate::input) struct SampledColumn {
    /// Empty if it has none.
    pub name: Vec<u8>,
    pub kind: ColumnKind,
    pub role: ColumnRole,
    pub cells: CellBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) enum ColumnRole {
    Data,
    /// Part of a pandas index, which is stored last but displayed first.
    Index,
    /// A frame's own row numbers, which mean nothing.
    RowNumbers,
    /// It comes from a directory's name, so it is the same in all of this file.
    Partition,
}

impl SampledColumn {
    pub fn new(name: Vec<u8>, kind: ColumnKind) -> Self {
        Self { name, kind, role: ColumnRole::Data, cells: CellBuffer::default() }
    }

    pub fn from_partition(partition: &HivePartition) -> Self {
        let mut column = Self::new(partition.name.clone(), ColumnKind::Ids);
        column.role = ColumnRole::Partition;
        column.push(Cell::Text(&partition.value), SampleLimit::PREVIEW);
        column
    }

    pub fn is_full(&self, limit: SampleLimit) -> bool {
        self.cells.len() >= limit.max_rows || self.cells.get_text_bytes() >= limit.max_text_bytes
    }

    /// Adds a cell unless the column is full. Ids are kept in one form, whatever their type.
    pub fn push(&mut self, cell: Cell<'_>, limit: SampleLimit) {
        if self.is_full(limit) {
            return;
        }
        let mut digits = NumBuffer::new();
        self.cells.push(match cell.to_name(&mut digits) {
            _ if cell.is_missing() => Cell::Null,
            Ok(Name::Number(number)) => Cell::Integer(number.into()),
            Ok(Name::Text(text)) => Cell::Text(text),
            Err(_) => cell,
        });
    }

    /// Its cells that are not missing.
    pub fn iter_values(&self) -> impl Iterator<Item = Cell<'_>> + Clone {
        self.cells.iter().filter(|cell| !cell.is_missing())
    }

    pub fn contains_only_integers(&self) -> bool {
        self.iter_values().all(|cell| matches!(cell, Cell::Integer(_)))
    }
}

impl TableSample {
    pub fn create_error(&self, message: impl Into<Message>) -> Error {
        Error::new_input(&self.file, None, message)
    }

    pub fn get_column_names(&self) -> Vec<Vec<u8>> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn find_column_by_name(&self, name: &str) -> Option<usize> {
        names::find_column_by_name(&self.get_column_names(), name)
    }

    /// Resolves `requested`, the value of `setting`, as a 1-based column number or else as a name.
    pub fn resolve_column(&self, requested: &str, setting: Setting) -> Result<usize> {
        let message = match requested.trim().parse::<usize>() {
            Ok(0) => return Err(Error::new_usage(message![setting, " counts columns from 1"])),
            Ok(number) if number <= self.columns.len() => return Ok(number - 1),
            Ok(number) => format!("it has no column {number} ("),
            Err(_) => match self.find_column_by_name(requested) {
                Some(column) => return Ok(column),
                None => format!("no header names a column \"{requested}\" ("),
            },
        };
        Err(self.create_error(message![message, setting, "). ", self.format_column_list()]))
    }

    /// Like [`Self::resolve_column`], but a data frame's label has priority over a number.
    pub fn resolve_column_preferring_label(
        &self,
        requested: &str,
        setting: Setting,
    ) -> Result<usize> {
        let by_label = self.find_column_by_name(requested).filter(|_| self.is_frame);
        by_label.map_or_else(|| self.resolve_column(requested, setting), Ok)
    }

    pub fn check_id_column(&self, column: usize) -> Result<()> {
        if self.columns[column].kind.can_name_nodes() {
            return Ok(());
        }
        let name = truncate_for_display(&self.columns[column].name);
        let message = format!("its column \"{name}\" contains neither integers nor strings. ");
        Err(self.create_error(message![message, self.format_column_list()]))
    }

    pub fn check_readable_column(&self, column: usize) -> Result<()> {
        if self.columns[column].kind != ColumnKind::Unreadable {
            return Ok(());
        }
        let name = truncate_for_display(&self.columns[column].name);
        Err(self.create_error(format!(
            "its column \"{name}\" contains neither numbers, strings nor times"
        )))
    }

    /// The stored columns as a user sees them: an index first, and no row numbers.
    pub fn iter_display_order(&self) -> impl Iterator<Item = usize> {
        let with_role =
            |role| (0..self.columns.len()).filter(move |&index| self.columns[index].role == role);
        with_role(ColumnRole::Index).chain(with_role(ColumnRole::Data))
    }

    /// Whether `column` is the one that a data frame writes first, with no name above it.
    pub fn is_unnamed_index(&self, column: usize) -> bool {
        let is_unnamed = |column: usize| self.columns[column].name.is_empty();
        let mut order = self.iter_display_order();
        order.next() == Some(column)
            && is_unnamed(column)
            && order.next().is_some_and(|next| !is_unnamed(next))
    }

    /// The candidate columns for endpoint inference, in display order.
    pub fn get_leading_columns(&self) -> Vec<usize> {
        let has_others = self.iter_display_order().count() > 2;
        let is_skipped = |&column: &usize| has_others && self.is_unnamed_index(column);
        self.iter_display_order().skip_while(is_skipped).take(MAX_CANDIDATE_COLUMNS).collect()
    }

    /// The setting that selects `endpoints`.
    pub fn to_columns_setting(&self, endpoints: [usize; 2]) -> Setting {
        let labels =
            endpoints.map(|endpoint| String::from_utf8_lossy(&self.columns[endpoint].name));
        let is_usable = |endpoint: usize| {
            !labels[endpoint].contains(',')
                && self.find_column_by_name(&labels[endpoint]) == Some(endpoints[endpoint])
        };
        if self.is_frame && is_usable(0) && is_usable(1) {
            return Setting::COLUMNS.with_value(labels.join(","));
        }
        Setting::COLUMNS.with_value(format!("{},{}", endpoints[0] + 1, endpoints[1] + 1))
    }

    /// A sentence that lists the columns, each with a value.
    pub fn format_column_list(&self) -> String {
        let describe = |(column, number): (&SampledColumn, usize)| {
            let name = (!column.name.is_empty())
                .then(|| format!(" {}", truncate_for_display(&column.name)));
            let value =
                column.iter_values().next().map(|cell| format!(" ({})", cell.to_display_string()));
            format!("{number}{}{}", name.unwrap_or_default(), value.unwrap_or_default())
        };
        let mut descriptions =
            Vec::from_iter(self.columns.iter().zip(1..=MAX_LISTED_COLUMNS).map(describe));
        if let Some(omitted_count @ 1..) = self.columns.len().checked_sub(MAX_LISTED_COLUMNS) {
            descriptions.push(format!("and {}", format_count(omitted_count as u64, "other")));
        }
        format!("Its columns are {}", descriptions.join(", "))
    }
}
