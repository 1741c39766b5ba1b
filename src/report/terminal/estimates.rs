//! Estimates of a graph's size.

use super::{Summary, TextBuilder};
use crate::estimate::{Count, Counts, ReturnTest, Returns, Size};
use crate::report::numbers::{format_estimated_count, format_number, format_p_clause};
use crate::report::text::{TextTable, row};
use crate::util::text::{format_count, format_thousands};

/// With fewer returns expected, even a threefold excess would often be missed.
const MIN_EXPECTED_RETURNS: f64 = 3.0;

fn build_counts_table(counts: &Counts) -> TextTable {
    let reached_nodes = counts.nodes.reached_value;
    let shows_reachable = reached_nodes.is_some() && reached_nodes != counts.nodes.true_value;
    let format_exact_count =
        |value: Option<u64>| value.map_or("not counted".into(), format_thousands);
    let build_count_row = |label: &str, Count { estimated, true_value, reached_value }| {
        let interval = match (estimated.low, estimated.high) {
            (Some(low), Some(high)) => {
                format!("{} to {}", format_estimated_count(low), format_estimated_count(high))
            }
            (Some(low), None) => format!("at least {}", format_estimated_count(low)),
            _ => "none".into(),
        };
        let estimate = estimated.estimate.map_or("none".into(), format_estimated_count);
        let mut cells = row![label, estimate, interval, format_exact_count(true_value)];
        cells.extend(shows_reachable.then(|| format_exact_count(reached_value)));
        cells
    };
    let mut header = vec!["", "Estimate", "95% interval", "True"];
    header.extend(shows_reachable.then_some("Reachable"));
    let rows = [
        build_count_row("Nodes", counts.nodes),
        build_count_row("Edges", counts.edges),
        build_count_row("Triangles", counts.triangles),
    ];
    TextTable::new(&header, rows)
}

impl Summary for Size {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "The size of {}, from {} with {} among them",
            self.graph,
            format_count(self.sample_size.into(), "uniform seed"),
            format_count(self.edges_among_seeds, "edge")
        ));
        builder.write_blank_line();
        builder.write_table(1, &build_counts_table(&self.counts));
        builder.into_string()
    }
}

impl Summary for Returns {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "The size of {}, from {} of {} in all",
            self.graph,
            format_count(self.tours, "tour"),
            format_count(self.steps, "step")
        ));
        builder.write_blank_line();
        builder.write_table(1, &build_counts_table(&self.counts));
        builder.write_blank_line();
        builder.write_paragraph(explain_return_test(&self.return_test));
        builder.into_string()
    }
}

fn explain_return_test(test: &ReturnTest) -> String {
    let conclusion = if test.rejects {
        "Short walks return more often than in a random graph"
    } else if test.expected < MIN_EXPECTED_RETURNS {
        "Too few short walks (--sample-size) return to tell it from a random graph"
    } else {
        "Short walks return no more often than in a random graph"
    };
    format!(
        "{conclusion} with these degrees and classes: {} of {}, against {} expected ({}).",
        format_thousands(test.returns),
        format_count(test.walks, "walk"),
        format_number(test.expected),
        format_p_clause(test.p_value.log10_p)
    )
}
