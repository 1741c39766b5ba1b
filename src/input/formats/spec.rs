//! The description of a format: how it is detected, and how it is read.

use super::probe::FormatProbe;
use crate::error::Result;
use crate::input::source::stream::TextSource;
use crate::input::{Format, InputSummary, ReadContext};
use crate::message::Setting;

pub(super) type SignatureMatcher = fn(&FormatProbe<'_>) -> bool;

/// A row of the [registry](super::registry).
pub(super) struct FormatSpec {
    /// The name in summaries and errors, as in "it is {display_name}".
    pub display_name: &'static str,
    /// Lower-case extensions that select the format, even if its signature does not match.
    pub extensions: &'static [&'static str],
    pub matches_signature: SignatureMatcher,
    pub handler: FormatHandler,
}

pub(super) enum FormatHandler {
    /// A table, whose rows are parsed in parallel.
    Delimited,
    Graph(GraphFormat),
    /// Rejected with `hint`, unless an option selects a format.
    UnsupportedText {
        hint: &'static str,
    },
    /// Rejected with `hint`, whatever the options.
    UnsupportedBinary {
        hint: &'static str,
    },
}

/// A format that one thread reads from start to end.
pub(super) struct GraphFormat {
    pub format: Format,
    /// Whether a table could have the same contents, so that the option `columns` disables
    /// detection.
    pub resembles_table: bool,
    /// The read options that it accepts in addition to the direction and the format. Any other is
    /// a usage error.
    pub supported_settings: &'static [Setting],
    /// Whether a file states if its graph is directed.
    pub declares_direction: bool,
    pub read_graph: fn(TextSource<'_>, &mut InputSummary, &ReadContext<'_>) -> Result<()>,
}

impl FormatSpec {
    pub fn matches_file(&self, probe: &FormatProbe<'_>) -> bool {
        self.extensions.contains(&probe.extension.as_str()) || (self.matches_signature)(probe)
    }
}

impl GraphFormat {
    pub fn supports_setting(&self, setting: &Setting) -> bool {
        setting.is_in(&[Setting::DIRECTED, Setting::UNDIRECTED, Setting::FORMAT])
            || setting.is_in(self.supported_settings)
    }
}
