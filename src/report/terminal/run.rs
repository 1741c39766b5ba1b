//! A run's verdict and statistics.

use super::{Summary, TextBuilder};
use crate::delta::{Bin, Comparison, Finding, Outcome, PartSummary};
use crate::report::numbers::format_percent;
use crate::report::text::{TextTable, comparison, decision, row, run};
use crate::util::text::{format_count, format_thousands};

const BAR_WIDTH: f64 = 40.0;

impl Summary for Outcome {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "{} [{}]",
            decision::format_headline(self),
            self.verdict.name()
        ));
        builder.write_paragraph(decision::explain_verdict(self));
        builder.write_blank_line();
        if let Some(step) = decision::suggest_next_step(self) {
            builder.write_field("Next", step);
        }
        if let Some(command) = decision::suggest_next_command(self) {
            builder.write_command(&command);
        }
        builder.write_fields(&run::collect_fields(self));
        if let Some(tests) = run::build_tests_table(self) {
            builder.write_blank_line();
            builder.write_table(1, &tests);
        }
        if run::has_densities(self) {
            builder.write_blank_line();
            builder.write_histogram(&self.histogram);
        }
        builder.into_string()
    }
}

impl Summary for Comparison {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "{} [{}]",
            comparison::format_headline(self),
            self.verdict.name()
        ));
        builder.write_paragraph(comparison::explain_verdict(self));
        builder.write_blank_line();
        builder.write_fields(&comparison::collect_name_fields(self));
        builder.write_table(1, &comparison::build_metrics_table(self));
        builder.write_blank_line();
        builder.write_table(1, &comparison::build_tests_table(self));
        builder.into_string()
    }
}

impl Summary for Finding {
    fn summary(&self) -> String {
        match self {
            Self::Outcome(outcome) => outcome.summary(),
            Self::Comparison(comparison) => comparison.summary(),
        }
    }
}

impl Summary for PartSummary {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_line(format!(
            "Shard {} of {}: measured {}",
            self.shard,
            self.graph.name,
            format_count(self.sampled_nodes, "node")
        ));
        builder.into_string()
    }
}

impl TextBuilder {
    fn write_histogram(&mut self, bins: &[Bin]) {
        let total: u64 = bins.iter().map(|bin| bin.nodes).sum();
        let max_count = bins.iter().map(|bin| bin.nodes).max().unwrap_or(0);
        let rows = bins.iter().map(|bin| {
            let label = if bin.high == 0.0 {
                "Local density 0".into()
            } else {
                format!("{:>15}", format!("to {}", bin.high))
            };
            let bar = "#".repeat((BAR_WIDTH * bin.nodes as f64 / max_count as f64).ceil() as usize);
            row![
                label,
                bar,
                format_percent(bin.nodes as f64 / total as f64),
                format_thousands(bin.nodes)
            ]
        });
        self.write_table(2, &TextTable::new(&[], rows));
    }
}
