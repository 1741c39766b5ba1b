//! Found communities, and scored classes.

use super::{Summary, TextBuilder};
use crate::cluster::{Clustering, Scores};
use crate::report::text::communities as words;

/// The widths that remain after the other columns, for the names of members and of classes.
const MEMBERS_WIDTH: usize = 32;
const CLASS_NAME_WIDTH: usize = 30;
const MAX_DISPLAYED_CLASSES: usize = 12;

impl Summary for Clustering {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "{} [{}]",
            words::format_headline(self),
            self.verdict.name()
        ));
        builder.write_paragraph(words::explain_verdict(self));
        builder.write_blank_line();
        builder.write_fields(&words::collect_fields(self));
        builder.write_blank_line();
        builder.write_table(
            2,
            &words::build_communities_table(
                "Community",
                &self.overview,
                self.graph.nodes,
                MEMBERS_WIDTH,
            ),
        );
        builder.into_string()
    }
}

impl Summary for Scores {
    fn summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(words::format_scores_headline(self));
        builder.write_paragraph(words::explain_scores(self));
        builder.write_paragraph(words::FITTED_PARTITION_WARNING);
        builder.write_blank_line();
        builder.write_fields(&words::collect_scores_fields(self));
        builder.write_blank_line();
        builder.write_table(
            1,
            &words::build_classes_table(self, MAX_DISPLAYED_CLASSES, CLASS_NAME_WIDTH),
        );
        if let Some(omitted_notice) = words::describe_omitted_classes(self, MAX_DISPLAYED_CLASSES) {
            builder.write_line(omitted_notice);
        }
        builder.into_string()
    }
}
