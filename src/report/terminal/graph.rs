//! Summaries of a graph and of a conversion's inputs.

use super::{Summary, TextBuilder};
use crate::report::numbers::{format_byte_size, format_number, format_percent};
use crate::report::text::describe_graph_size;
use crate::util::text::{format_count, format_thousands};
use crate::{Conversion, Info, InputSummary};

/// Inputs past this many are only counted.
const MAX_DISPLAYED_INPUTS: usize = 3;
/// The maximum number of a header's column names to display.
const MAX_DISPLAYED_COLUMN_NAMES: usize = 6;

impl TextBuilder {
    fn write_graph_info(&mut self, info: &Info) {
        self.write_line(format!(
            "{}: {}",
            info.name,
            describe_graph_size(info.nodes, info.arcs, info.directed)
        ));
        let mean = format_number(info.mean_degree);
        let mut max_degree = format_thousands(info.max_out_degree);
        if info.directed {
            max_degree += &format!(" out and {} in", format_thousands(info.max_in_degree));
        }
        let isolated = format_count(info.isolated_nodes, "isolated node");
        self.write_field("Degrees", format!("mean {mean}, at most {max_degree}; {isolated}"));
        if let Some([first, second]) = info.sides {
            let first = format_count(first, "node");
            self.write_field(
                "Bipartite",
                format!("arcs run from {first} to {}", format_count(second, "other")),
            );
        }
        self.write_field("Density", format_number(info.density));
        if let Some(reciprocity) = info.reciprocity.filter(|_| info.sides.is_none()) {
            self.write_field(
                "Reciprocity",
                format!("{} of arcs have a reverse", format_percent(reciprocity)),
            );
        }
        if info.classes > 0 {
            self.write_field("Classes", format_thousands(info.classes));
        }
        let loops = format_count(info.self_loops_dropped, "self loop");
        let duplicates = format_count(info.duplicates_dropped, "repeat");
        self.write_field("Dropped", format!("{loops}, {duplicates}"));
        self.write_field(
            "File",
            format!(
                "{}, format {}, fingerprint {}",
                format_byte_size(info.file_bytes),
                info.format_version,
                info.fingerprint
            ),
        );
    }
}

impl Summary for Info {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_graph_info(self);
        builder.into_string()
    }
}

impl Summary for InputSummary {
    fn summary(&self) -> String {
        let has_columns = self.columns != [0, 0];
        let mut descriptions =
            vec![format_count(self.rows, if has_columns { "row" } else { "link" })];
        descriptions.extend(describe_skipped_rows(std::slice::from_ref(self)));
        descriptions.extend(self.compression.into_iter().chain(self.format).map(String::from));
        descriptions
            .extend(self.separator.iter().map(|separator| format!("separated by {separator}")));
        if self.skipped_rows > 0 {
            descriptions
                .push(format!("{} skipped", format_count(self.skipped_rows, "title or size line")));
        }
        if has_columns {
            descriptions.extend(describe_columns(self));
        }
        let mut builder = TextBuilder::default();
        builder.write_field("Read", format!("{}: {}", self.name, descriptions.join("; ")));
        if let Some([source, target]) = &self.first_edge {
            builder.write_field("First edge", format!("{source} -> {target}"));
        }
        builder.into_string()
    }
}

fn describe_columns(input: &InputSummary) -> Vec<String> {
    let header = match &input.header {
        Some(names) if names.len() > MAX_DISPLAYED_COLUMN_NAMES => {
            format!("header {}, ...", names[..MAX_DISPLAYED_COLUMN_NAMES].join(", "))
        }
        Some(names) => format!("header {}", names.join(", ")),
        None => "no header".into(),
    };
    let [source, target] = input.columns;
    let inference_suffix = if input.columns_guessed { " (a guess)" } else { "" };
    let mut descriptions = vec![
        header,
        format!("source in column {source}, target in column {target}{inference_suffix}"),
    ];
    if input.ignored_columns > 0 {
        descriptions.push(format!(
            "{} ignored",
            format_count(input.ignored_columns as u64, "further column")
        ));
    }
    descriptions
}

/// Describes the rows of `inputs` that produced no edge, by cause.
fn describe_skipped_rows(inputs: &[InputSummary]) -> Vec<String> {
    let describe_count = |get_count: fn(&InputSummary) -> u64, cause: &str| {
        let rows = inputs.iter().map(get_count).sum();
        (rows > 0).then(|| format!("{} {cause}", format_count(rows, "row")))
    };
    let descriptions = [
        describe_count(|input| input.rows_left_out, "left out by --where"),
        describe_count(|input| input.rows_missing_an_end, "with a missing endpoint dropped"),
        describe_count(|input| input.rows_without_an_edge, "with a zero or a removed edge"),
    ];
    descriptions.into_iter().flatten().collect()
}

impl Summary for Conversion {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_graph_info(&self.graph);
        let (displayed_inputs, omitted_inputs) =
            self.inputs.split_at(self.inputs.len().min(MAX_DISPLAYED_INPUTS));
        builder.0.extend(displayed_inputs.iter().map(Summary::summary));
        if !omitted_inputs.is_empty() {
            let files = format_count(omitted_inputs.len() as u64, "more file");
            let mut descriptions =
                vec![format_count(omitted_inputs.iter().map(|input| input.rows).sum(), "row")];
            descriptions.extend(describe_skipped_rows(omitted_inputs));
            builder.write_field(
                "Read",
                format!("{files}: {}. --json describes each", descriptions.join("; ")),
            );
        }
        for note in self.all_notes() {
            builder.write_field("Note", note.with_flags());
        }
        builder.into_string()
    }
}
