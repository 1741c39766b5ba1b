//! The start and the name of a file, from which its format is detected.

use std::path::Path;

use crate::input::source::stream::TextSource;
use crate::input::text::fields::{is_line_end, strip_comment_prefix};

const MAX_LINES: usize = 200;
const MAX_LINE_BYTES: usize = 400;

pub(super) struct FormatProbe<'a> {
    /// The first bytes, after decompression.
    pub head: &'a [u8],
    /// Whether `head` is the entire file.
    pub is_head_complete: bool,
    /// The lower-case extension, ignoring any compression extension.
    pub extension: String,
    /// The starts of the first lines that are neither blank nor comments, in lower case.
    pub lines: Vec<String>,
}

impl<'a> FormatProbe<'a> {
    pub fn new(source: &'a TextSource<'_>) -> Self {
        Self {
            head: source.get_head(),
            is_head_complete: source.is_head_complete(),
            extension: get_extension(&source.name),
            lines: normalize_first_lines(source.get_head()),
        }
    }

    /// Iterates over the words of each of [`Self::lines`].
    pub fn iter_line_words(&self) -> impl Iterator<Item = Vec<&str>> {
        self.lines.iter().map(|line| line.split_whitespace().collect())
    }

    /// The first of [`Self::lines`], or an empty string.
    pub fn get_first_line(&self) -> &str {
        self.lines.first().map_or("", String::as_str)
    }

    pub fn has_line_prefix(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.get_first_line().starts_with(prefix))
    }

    pub fn contains_text(&self, pattern: &str) -> bool {
        self.lines.iter().any(|line| line.contains(pattern))
    }

    pub fn contains_bytes(&self, pattern: &[u8]) -> bool {
        memchr::memmem::find(self.head, pattern).is_some()
    }
}

fn get_extension(name: &str) -> String {
    let name = name.to_lowercase();
    let uncompressed_name =
        [".gz", ".zst", ".bz2", ".xz"].iter().find_map(|extension| name.strip_suffix(extension));
    let extension = Path::new(uncompressed_name.unwrap_or(&name)).extension();
    extension.unwrap_or_default().to_string_lossy().into_owned()
}

fn normalize_first_lines(text: &[u8]) -> Vec<String> {
    let lines =
        text.split(|&byte| is_line_end(byte)).filter(|line| strip_comment_prefix(line).is_none());
    let normalize_line = |line: &[u8]| {
        let line = line.trim_ascii();
        String::from_utf8_lossy(&line[..line.len().min(MAX_LINE_BYTES)]).trim().to_lowercase()
    };
    lines.map(normalize_line).filter(|line| !line.is_empty()).take(MAX_LINES).collect()
}
