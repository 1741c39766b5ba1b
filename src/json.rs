//! The JSON schema version, and the helpers that write and open JSON documents.

mod torn_line;

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::input::decode_text;
pub(crate) use torn_line::{find_torn_line, is_utf16};

/// The version of the JSON's layout. Keys may be added without changing it.
pub const SCHEMA: u32 = 1;

/// Serializes `result` as one line of JSON, adding `schema` and `version`.
pub fn to_json(result: &impl Serialize) -> String {
    let mut json = Vec::new();
    write_json(&mut json, result).expect("results are structs with text keys");
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// Writes [`to_json`]'s text without holding it in memory.
pub(crate) fn write_json(writer: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct VersionedResult<'a, T> {
        schema: u32,
        version: &'static str,
        #[serde(flatten)]
        result: &'a T,
    }
    let versioned = VersionedResult { schema: SCHEMA, version: env!("CARGO_PKG_VERSION"), result };
    Ok(versioned.serialize(&mut Serializer::with_formatter(writer, ControlEscaper))?)
}

/// JSON escapes only the first 32 control characters, and terminals obey the others too.
struct ControlEscaper;

impl Formatter for ControlEscaper {
    fn write_string_fragment<W>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        let mut start = 0;
        for (index, control) in fragment.char_indices().filter(|(_, c)| c.is_control()) {
            write!(writer, "{}\\u{:04x}", &fragment[start..index], u32::from(control))?;
            start = index + control.len_utf8();
        }
        writer.write_all(&fragment.as_bytes()[start..])
    }
}

/// Returns an error message if this release cannot read documents of version `schema`.
pub(crate) fn describe_schema_mismatch(schema: u64) -> Option<String> {
    (schema != u64::from(SCHEMA)).then(|| {
        format!("its schema is {schema}, but this release reads {SCHEMA}. Upgrade clusterability")
    })
}

/// Opens `path` as UTF-8 text, decoding the UTF-16 that shell redirection writes on Windows.
pub(crate) fn open_text_file(path: &Path) -> io::Result<impl Read + use<>> {
    Ok(create_text_reader(File::open(path)?))
}

/// Like [`open_text_file`], for an open `file`.
pub(crate) fn create_text_reader<R: Read>(file: R) -> impl Read {
    BufReader::new(decode_text(file))
}
