//! The registry rows of unsupported formats, which are rejected by name instead of parsed as edges.

use super::probe::FormatProbe;
use super::spec::{FormatHandler, FormatSpec, SignatureMatcher};
use crate::graph::format::layout::MAGIC;
use crate::input::source::compression::Compression;

const EXPORT_HINT: &str = "Export its edges as text or CSV, one source and target to a row";
const UNPACK_HINT: &str = "Unpack it, and give the edge list inside";
const FETCH_HINT: &str = "Fetch the file again";
const TAR_MAGIC_RANGE: std::ops::Range<usize> = 257..262;
const NUL_SEARCH_BYTES: usize = 512;

pub(super) const BINARY_SPECS: &[FormatSpec] = &[
    create_binary_spec("a spreadsheet workbook", EXPORT_HINT, |probe| {
        probe.head.starts_with(b"PK\x03\x04")
            && (probe.contains_bytes(b"xl/") || probe.contains_bytes(b"opendocument.spreadsheet"))
    }),
    create_binary_spec("an Excel workbook", EXPORT_HINT, |probe| {
        probe.head.starts_with(b"\xd0\xcf\x11\xe0")
    }),
    create_binary_spec("a zip archive", UNPACK_HINT, |probe| {
        matches!(probe.head, [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..])
    }),
    create_binary_spec("a 7z archive", UNPACK_HINT, |probe| probe.head.starts_with(b"7z\xbc\xaf")),
    create_binary_spec("a RAR archive", UNPACK_HINT, |probe| probe.head.starts_with(b"Rar!\x1a")),
    create_binary_spec("an LZ4 file", UNPACK_HINT, |probe| {
        probe.head.starts_with(b"\x04\x22\x4d\x18")
    }),
    create_binary_spec("a tar archive", UNPACK_HINT, |probe| {
        probe.head.get(TAR_MAGIC_RANGE) == Some(b"ustar") && probe.contains_bytes(b"\0")
    }),
    create_binary_spec("compressed twice", UNPACK_HINT, |probe| {
        Compression::detect_from_signature(probe.head).is_some()
    }),
    create_binary_spec("a .csr file", "Test it by its own path; it needs no conversion", |probe| {
        probe.head.starts_with(&MAGIC)
    }),
    create_binary_spec("a PDF document", EXPORT_HINT, |probe| probe.head.starts_with(b"%PDF-")),
    create_binary_spec(
        "a Parquet file",
        "Parquet is read only by its own path, and not from a pipe or an archive",
        |probe| probe.head.starts_with(b"PAR1\x15"),
    ),
    create_binary_spec("an Arrow file", EXPORT_HINT, |probe| probe.head.starts_with(b"ARROW1\0")),
    create_binary_spec("a NumPy array", EXPORT_HINT, |probe| probe.head.starts_with(b"\x93NUMPY")),
    create_binary_spec("an HDF5 or MATLAB file", EXPORT_HINT, |probe| {
        probe.head.starts_with(b"\x89HDF") || probe.head.starts_with(b"MATLAB 5.0")
    }),
    create_binary_spec("an SQLite database", EXPORT_HINT, |probe| {
        probe.head.starts_with(b"SQLite format 3\0")
    }),
    create_binary_spec("a Python pickle", EXPORT_HINT, |probe| {
        matches!(probe.head, [0x80, 2..=5, ..])
    }),
    create_binary_spec(
        "binary data, or UTF-16 with no byte-order mark",
        "Save it as UTF-8 text",
        |probe| probe.head[..probe.head.len().min(NUL_SEARCH_BYTES)].contains(&0),
    ),
];

pub(super) const TEXT_SPECS: &[FormatSpec] = &[
    create_text_spec("GEXF", EXPORT_HINT, |probe| is_markup(probe) && probe.contains_text("<gexf")),
    create_text_spec(
        "a web page (HTML), perhaps an error page saved in place of the download",
        FETCH_HINT,
        is_web_page,
    ),
    create_text_spec("XML", EXPORT_HINT, is_markup),
    create_text_spec("a server's reply, saved in place of the download", FETCH_HINT, |probe| {
        let status_lines = ["404: not found", "404 not found", "403 forbidden", "http/1", "http/2"];
        probe.has_line_prefix(&status_lines) || probe.get_first_line() == "not found"
    }),
    create_text_spec("a Git LFS pointer", "Fetch the file itself with git lfs pull", |probe| {
        probe.has_line_prefix(&["version https://git-lfs"])
    }),
    create_text_spec("Graphviz DOT", EXPORT_HINT, is_graphviz),
    create_text_spec("JSON or a printed array", EXPORT_HINT, |probe| {
        probe.has_line_prefix(&["{\"", "[{", "[[", "[\"", "{ \"", "[ {", "[ ["])
            || matches!(probe.get_first_line(), "{" | "[")
    }),
    create_text_spec("a shard's part", "Give it to delta-merge", |probe| {
        probe.has_line_prefix(&["clusterability part "])
    }),
    create_text_spec("GDF", EXPORT_HINT, |probe| probe.has_line_prefix(&["nodedef>"])),
    create_text_spec("UCINET DL", EXPORT_HINT, |probe| {
        probe.has_line_prefix(&["dl n="]) || probe.get_first_line() == "dl"
    }),
];

const fn create_binary_spec(
    display_name: &'static str,
    hint: &'static str,
    matches_signature: SignatureMatcher,
) -> FormatSpec {
    let handler = FormatHandler::UnsupportedBinary { hint };
    FormatSpec { display_name, extensions: &[], matches_signature, handler }
}

const fn create_text_spec(
    display_name: &'static str,
    hint: &'static str,
    matches_signature: SignatureMatcher,
) -> FormatSpec {
    let handler = FormatHandler::UnsupportedText { hint };
    FormatSpec { display_name, extensions: &[], matches_signature, handler }
}

fn is_markup(probe: &FormatProbe<'_>) -> bool {
    probe.has_line_prefix(&["<?xml", "<!"])
        || probe.has_line_prefix(&["<"]) && probe.contains_text("</")
}

fn is_web_page(probe: &FormatProbe<'_>) -> bool {
    probe.has_line_prefix(&["<!doctype html", "<html", "<head", "<body"])
        || is_markup(probe) && (probe.contains_text("<html") || probe.contains_text("<error"))
}

fn is_graphviz(probe: &FormatProbe<'_>) -> bool {
    let first_line = probe.get_first_line();
    let first_word = first_line.split_whitespace().next().unwrap_or_default();
    matches!(first_word.trim_end_matches('{'), "digraph" | "graph" | "strict")
        && (first_line.ends_with('{')
            || first_line.contains(" { ")
            || probe.lines.get(1).is_some_and(|line| line == "{"))
}
