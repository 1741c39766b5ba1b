//! An estimated class model.

use serde::Serialize;

use super::{LINE_WIDTH, Summary, TextBuilder};
use crate::estimate::ClassModel;
use crate::message::Note;
use crate::report::numbers::format_number;
use crate::report::text::classes::{self as words, ClassView};
use crate::report::text::{TextTable, row};
use crate::util::text::{format_count, format_thousands};

/// More would not fit one screen.
const MAX_DISPLAYED_CLASSES: usize = 8;
const MAX_DISPLAYED_PAIRS: usize = 3;

/// A class model as `delta-estimate` prints it. Its JSON is the entire model, regardless of
/// `details`.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct ClassSummary<'m> {
    pub model: &'m ClassModel,
    /// Whether to show the ranges of degrees, the centralities and the planarity bound.
    #[serde(skip)]
    pub details: bool,
}

impl ClassSummary<'_> {
    /// Returns the notes that concern the displayed values.
    pub fn collect_notes(&self) -> Vec<Note> {
        let is_displayed = |note: &&Note| self.details || !words::is_detail_note(note);
        self.model.notes.iter().filter(is_displayed).cloned().collect()
    }
}

impl Summary for ClassModel {
    fn summary(&self) -> String {
        ClassSummary { model: self, details: false }.summary()
    }
}

impl Summary for ClassSummary<'_> {
    fn summary(&self) -> String {
        let model = self.model;
        let classes = words::select_largest_classes(model, MAX_DISPLAYED_CLASSES);
        let mut builder = TextBuilder::default();
        builder.write_paragraph(words::format_headline(model));
        builder.write_blank_line();
        builder.write_fields(&words::collect_fields(model));
        builder.write_blank_line();
        let header = ["Class", "Nodes", "Mean degree", "Arcs inside", "p within"];
        builder.write_class_table(&header, &classes, |view| {
            let p_within = format_number(view.get_internal_probability().estimate);
            row![
                format_thousands(view.class.size),
                view.format_mean_degree(),
                view.format_internal_fraction(),
                p_within
            ]
        });
        let omitted_count = model.classes.len() - classes.len();
        if omitted_count > 0 {
            builder.write_line(format!(
                "... and {}",
                format_count(omitted_count as u64, "smaller class")
            ));
        }
        builder.write_top_class_pairs(model, &classes);
        if self.details {
            builder.write_class_details(model, &classes);
        }
        builder.write_blank_line();
        builder.write_line(match self.details {
            true => "--report and --json have every class and pair.",
            false => "--report and --json have every class and pair; --details adds centralities.",
        });
        builder.into_string()
    }
}

impl TextBuilder {
    /// Writes a row for each class. Its name gets the width that the cells from `format_cells` do
    /// not use.
    fn write_class_table(
        &mut self,
        header: &[&str],
        classes: &[ClassView<'_>],
        format_cells: impl Fn(ClassView<'_>) -> Vec<String>,
    ) {
        let rows = classes
            .iter()
            .map(|&view| [row![view.get_warning_suffix()], format_cells(view)].concat());
        let mut table = TextTable::new(header, rows);
        let suffix_width =
            classes.iter().map(|view| view.get_warning_suffix().len()).max().unwrap_or(0);
        let names = words::format_class_names(
            classes,
            Self::compute_first_column_width(&table) - suffix_width,
        );
        for (row, name) in table.rows.iter_mut().zip(names) {
            row[0].insert_str(0, &name);
        }
        self.write_table(1, &table);
    }

    /// Writes the pairs of different `classes` with the highest arc probability.
    fn write_top_class_pairs(&mut self, model: &ClassModel, classes: &[ClassView<'_>]) {
        struct ClassPair {
            from: usize,
            to: usize,
            p: f64,
        }
        /// One line contains two names, an arrow and a probability.
        const NAME_WIDTH: usize = (LINE_WIDTH - 16) / 2;
        let mut pairs = Vec::new();
        for (from, source) in classes.iter().enumerate() {
            for (to, &target) in classes.iter().enumerate() {
                let is_listed = if model.directed { from != to } else { from < to };
                let p = source.get_probability_to(target).p.filter(|&p| is_listed && p > 0.0);
                pairs.extend(p.map(|p| ClassPair { from, to, p }));
            }
        }
        if pairs.is_empty() {
            return;
        }
        pairs.sort_by(|a, b| b.p.total_cmp(&a.p));
        let names = words::format_class_names(classes, NAME_WIDTH);
        let arrow = if model.directed { "->" } else { "--" };
        let rows = pairs.iter().take(MAX_DISPLAYED_PAIRS).map(|ClassPair { from, to, p }| {
            row![format!("{} {arrow} {}", names[*from], names[*to]), format_number(*p)]
        });
        self.write_blank_line();
        self.write_table(1, &TextTable::new(&["Likeliest arcs between these classes", "p"], rows));
    }

    fn write_class_details(&mut self, model: &ClassModel, classes: &[ClassView<'_>]) {
        self.write_blank_line();
        self.write_fields(&words::collect_detail_fields(model));
        self.write_blank_line();
        let header = ["Class", "95% of degrees", "Eigenvector", "Katz"];
        self.write_class_table(&header, classes, |view| {
            let eigenvector = format_number(view.class.eigenvector.estimate);
            row![view.format_degree_range(), eigenvector, format_number(view.class.katz.estimate)]
        });
    }
}
