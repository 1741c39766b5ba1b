//! A run's alerts, which go before its result.

use super::{Summary, TextBuilder};
use crate::history::Recorded;
use crate::report::text::alerts;

impl Recorded {
    /// The alerts and the baseline as text, without the result.
    pub(crate) fn format_alerts_summary(&self) -> String {
        let mut builder = TextBuilder::default();
        builder.write_paragraph(format!(
            "{} ({})",
            alerts::format_headline(self),
            alerts::format_label(self)
        ));
        for alert in &self.entry.alerts {
            builder.write_field("Alert", format!("{} [{}]", alert.message, alert.code.name()));
        }
        let duplicate_notice =
            if self.appended { "" } else { " This result was in the history already." };
        builder.write_field("History", alerts::describe_baseline(self) + duplicate_notice);
        if let Some(step) = alerts::suggest_next_step(self) {
            builder.write_field("Next", step);
        }
        builder.into_string()
    }
}

impl Summary for Recorded {
    fn summary(&self) -> String {
        format!("{}\n{}", self.format_alerts_summary(), self.finding.summary())
    }
}
