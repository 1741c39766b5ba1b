//! Results as plain text that fits one screen.

mod alerts;
mod classes;
mod communities;
mod estimates;
mod graph;
#[cfg(feature = "planarity")]
mod planarity;
mod ranking;
mod run;
mod sample;

use unicode_width::UnicodeWidthStr;

use super::text::{LabeledValue, TextTable};
use crate::util::text::escape_control_chars;
pub(crate) use classes::ClassSummary;

const LINE_WIDTH: usize = 80;
const LABEL_WIDTH: usize = 12;
const COLUMN_GAP: &str = "   ";
/// The minimum width of a column of names, even if its table then exceeds `LINE_WIDTH`.
const MIN_NAME_WIDTH: usize = 16;

/// A result that can describe itself in plain text.
pub trait Summary {
    /// The lines that the programs print, with control characters in names escaped.
    fn summary(&self) -> String;
}

/// Builds terminal output. Control characters in all appended text are escaped.
#[derive(Default)]
struct TextBuilder(String);

impl TextBuilder {
    fn into_string(self) -> String {
        self.0
    }

    fn write_line(&mut self, text: impl AsRef<str>) {
        self.0 += escape_control_chars(text.as_ref()).trim_end();
        self.0.push('\n');
    }

    fn write_blank_line(&mut self) {
        self.0.push('\n');
    }

    fn write_paragraph(&mut self, text: impl AsRef<str>) {
        self.write_wrapped(String::new(), text.as_ref());
    }

    /// Writes `label`, followed by `text` wrapped with a hanging indent.
    fn write_field(&mut self, label: &str, text: impl AsRef<str>) {
        self.write_wrapped(format!("{label:LABEL_WIDTH$}"), text.as_ref());
    }

    fn write_fields(&mut self, fields: &[LabeledValue]) {
        for field in fields {
            self.write_field(field.label, &field.text);
        }
    }

    /// A command below a field. It is never wrapped, so that it can be pasted.
    fn write_command(&mut self, command: &str) {
        self.write_line(format!("{:LABEL_WIDTH$}{command}", ""));
    }

    fn write_wrapped(&mut self, mut line: String, text: &str) {
        let indent = line.width();
        for word in text.split(' ') {
            let used_width = line.width();
            if used_width > indent && used_width + word.width() > LINE_WIDTH {
                self.write_line(std::mem::replace(&mut line, " ".repeat(indent)));
            }
            line = line + word + " ";
        }
        self.write_line(line);
    }

    /// Writes `table`. The first `text_columns` columns are left-aligned, and the numeric ones
    /// after them right-aligned.
    fn write_table(&mut self, text_columns: usize, table: &TextTable) {
        let widths = compute_column_widths(table);
        for row in iter_rows(table) {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                let cell = escape_control_chars(cell);
                let padding = " ".repeat(width - cell.width());
                if column < text_columns { cell + &padding } else { padding + &cell }
            });
            self.write_line(Vec::from_iter(cells).join(COLUMN_GAP));
        }
    }

    /// Returns the width of a line that the other columns of `table` do not use.
    fn compute_first_column_width(table: &TextTable) -> usize {
        let other_widths =
            compute_column_widths(table).into_iter().skip(1).map(|width| width + COLUMN_GAP.len());
        LINE_WIDTH.saturating_sub(other_widths.sum()).max(MIN_NAME_WIDTH)
    }
}

fn iter_rows(table: &TextTable) -> impl Iterator<Item = &Vec<String>> {
    std::iter::once(&table.header).filter(|header| !header.is_empty()).chain(&table.rows)
}

fn compute_column_widths(table: &TextTable) -> Vec<usize> {
    let mut widths = Vec::new();
    for row in iter_rows(table) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = escape_control_chars(cell).width().max(*width);
        }
    }
    widths
}
