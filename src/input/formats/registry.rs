//! The list of all text formats, and detection among them.

use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, GraphFormat};
use super::{adjacency, dimacs, gml, graphml, metis, pajek, sif, tgf, unsupported};
use crate::error::{Error, Result};
use crate::input::source::stream::TextSource;
use crate::input::{Format, ReadOptions};

/// In order of detection: a file has the first format that it matches.
const FORMATS: &[&[FormatSpec]] = &[
    unsupported::BINARY_SPECS,
    &[graphml::SPEC, gml::SPEC, pajek::SPEC, dimacs::SPEC],
    unsupported::TEXT_SPECS,
    &[sif::SPEC, adjacency::SPEC, tgf::SPEC, metis::SPEC, EDGE_LIST_SPEC],
];

const EDGE_LIST_SPEC: FormatSpec = FormatSpec {
    display_name: "an edge list",
    extensions: &[],
    matches_signature: |_| true,
    handler: FormatHandler::Delimited,
};

/// A format that can be read.
pub(super) enum DetectedFormat {
    Delimited,
    Graph { display_name: &'static str, format: &'static GraphFormat },
}

/// Returns the format that `options` select, or else the first that `source` matches.
pub(super) fn detect_format(
    source: &TextSource<'_>,
    options: &ReadOptions,
) -> Result<DetectedFormat> {
    let probe = FormatProbe::new(source);
    select_format(source, |spec| match (&spec.handler, options.format) {
        (FormatHandler::Delimited, Some(selected)) => selected == Format::Edgelist,
        (FormatHandler::Graph(graph), Some(selected)) => selected == graph.format,
        (FormatHandler::UnsupportedText { .. }, Some(_)) => false,
        (FormatHandler::Graph(graph), None) if graph.resembles_table => {
            options.columns.is_none() && spec.matches_file(&probe)
        }
        _ => spec.matches_file(&probe),
    })
}

/// Returns an error if `source`, which is to be read as a table, has an unsupported format.
pub(super) fn reject_unsupported_formats(source: &TextSource<'_>) -> Result<()> {
    let probe = FormatProbe::new(source);
    let is_selected = |spec: &FormatSpec| {
        !matches!(spec.handler, FormatHandler::Graph(_)) && spec.matches_file(&probe)
    };
    select_format(source, is_selected).map(drop)
}

fn select_format(
    source: &TextSource<'_>,
    is_selected: impl Fn(&FormatSpec) -> bool,
) -> Result<DetectedFormat> {
    let spec = FORMATS.iter().copied().flatten().find(|spec| is_selected(spec));
    let &FormatSpec { display_name, ref handler, .. } = spec.expect("every format has a row");
    let message = match handler {
        FormatHandler::Delimited => return Ok(DetectedFormat::Delimited),
        FormatHandler::Graph(format) => return Ok(DetectedFormat::Graph { display_name, format }),
        FormatHandler::UnsupportedText { hint } => {
            format!("it is {display_name}, not an edge list. {hint}")
        }
        FormatHandler::UnsupportedBinary { hint } => {
            format!("it is {display_name}, not an edge list in text. {hint}")
        }
    };
    Err(Error::new_input(&source.name, None, message))
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn has_one_row_for_each_format() {
        for &format in Format::value_variants() {
            let rows = FORMATS.iter().copied().flatten().filter(|spec| match &spec.handler {
                FormatHandler::Delimited => format == Format::Edgelist,
                FormatHandler::Graph(graph) => format == graph.format,
                _ => false,
            });
            assert_eq!(rows.count(), 1, "{format:?}");
        }
    }
}
