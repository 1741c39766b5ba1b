//! One self-contained page: inline SVG, no script and no network. All text is escaped by `maud`.

mod axis;
mod chart;
mod classes;
mod communities;
mod figures;
mod heat_map;
mod run;
mod trend;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::text::{LabeledValue, Severity, TextTable, format_command_line, format_graph_argument};
use crate::error::Result;
use crate::filesystem::extension::FileFormat;
use crate::filesystem::output::OutputFile;
use crate::filesystem::overwrite::has_prefix;
use crate::filesystem::{OutputKind, OutputOptions};
use crate::message::Note;
use crate::util::text::escape_control_chars;

/// A result that can be shown as a page.
pub trait Report {
    /// Returns a complete HTML document. It contains no timing, so equal results give equal pages.
    fn html(&self) -> String;
}

/// The start of every page since the first release.
const PAGE_PREFIX: &str = "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; ";

pub(crate) const HTML_REPORT: OutputKind = OutputKind {
    description: "an HTML report of clusterability",
    format: Some(FileFormat::Html),
    matches_file: |path| has_prefix(path, PAGE_PREFIX),
};

/// Writes a result's page. An existing file is replaced only if it is empty or such a page.
pub fn write_report(path: impl AsRef<Path>, result: &impl Report) -> Result<()> {
    OutputFile::create_file(path.as_ref(), &HTML_REPORT, OutputOptions::default())?
        .write_and_commit(result.html().as_bytes())
}

fn render_page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (escape_control_chars(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                main { (body) }
                footer { "Made by clusterability " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Renders the verdict and its explanation, which open every page.
fn render_banner(severity: Severity, label: &str, headline: &str, explanation: Markup) -> Markup {
    let style = match severity {
        Severity::Good => "good",
        Severity::Fair => "fair",
        Severity::Warning => "doubtful",
        Severity::Neutral => "neutral",
        Severity::Alert => "alarm",
    };
    html! {
        header class=(style) {
            p.label { (escape_control_chars(label)) }
            h1 { (escape_control_chars(headline)) }
            (explanation)
        }
    }
}

fn render_notes<'n>(notes: impl IntoIterator<Item = &'n Note>) -> Markup {
    html! { @for note in notes { p.note { (escape_control_chars(&note.with_flags())) } } }
}

fn render_fields(fields: &[LabeledValue]) -> Markup {
    html! { dl { @for field in fields { dt { (field.label) } dd { (escape_control_chars(&field.text)) } } } }
}

fn render_table(table: &TextTable) -> Markup {
    /// With more columns than this, the first needs a minimum width.
    const MAX_NARROW_TABLE_COLUMNS: usize = 5;
    html! {
        div.scroll.wide[table.header.len() > MAX_NARROW_TABLE_COLUMNS] {
            table {
                thead { tr { @for name in &table.header { th { (escape_control_chars(name)) } } } }
                tbody {
                    @for row in &table.rows { tr { @for cell in row { td { (escape_control_chars(cell)) } } } }
                }
            }
        }
    }
}

fn render_command(arguments: &[String]) -> Markup {
    html! { pre { code { (format_command_line(arguments)) } } }
}
