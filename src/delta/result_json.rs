//! Results of earlier runs, read back from their JSON.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Outcome;
use crate::error::{Error, Result};
use crate::json::{create_text_reader, describe_schema_mismatch, find_torn_line, open_text_file};
use crate::message::{Note, NoteCode};

/// Far above the size of any result. A longer document is rejected without being read to its end.
const MAX_DOCUMENT_BYTES: usize = 2 << 20;

/// The keys that identify a document's type. The others are skipped without allocation.
#[derive(Deserialize)]
struct ResultDocumentKeys<'a> {
    schema: Option<u64>,
    #[serde(borrow)]
    sampled_nodes: Option<&'a RawValue>,
    /// The first graph's result, if the document is a comparison.
    #[serde(borrow)]
    first: Option<&'a RawValue>,
}

impl Outcome {
    /// Whether `path` is a regular file that starts with a JSON object.
    #[doc(hidden)]
    pub fn is_json_file(path: &Path) -> bool {
        const PREFIX_BYTES: u64 = 64;
        let mut prefix = Vec::new();
        path.is_file()
            && open_text_file(path)
                .and_then(|text| text.take(PREFIX_BYTES).read_to_end(&mut prefix))
                .is_ok()
            && prefix.iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).eq(b"{\"")
    }

    /// Reads the JSON of an earlier run. Of a comparison it takes the first graph's result, and
    /// of a file with several results the last complete one.
    pub fn read_json(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
        let torn_line =
            find_torn_line(&file).map_err(|error| Error::new_io("read", path, error))?;
        // Without an earlier line, the torn one is read, for its error message.
        let torn_start = torn_line.map(|bytes| bytes.start).filter(|&prefix| prefix > 0);
        let text = create_text_reader(file.take(torn_start.unwrap_or(u64::MAX)));
        let mut last_document = String::from("{}");
        for_each_document(text, &name, |document| {
            document.clone_into(&mut last_document);
            Ok(())
        })?;
        let mut outcome = Self::from_json_text(&name, &last_document)?;
        outcome.notes.extend(torn_start.map(|_| {
            let text = "The file's last line is incomplete, so the result before it was used.";
            Note::new(NoteCode::TornLine, text)
        }));
        Ok(outcome)
    }

    /// Deserialises a result or a comparison from `document`. `name` identifies it in error
    /// messages.
    pub fn from_json(name: &str, document: serde_json::Value) -> Result<Self> {
        let outcome = serde_json::from_value(document.get("first").cloned().unwrap_or(document));
        outcome.map_err(|error| create_invalid_result_error(name, error))
    }

    /// Reads one document of the file called `name`.
    pub(crate) fn from_json_text(name: &str, document: &str) -> Result<Self> {
        let keys: ResultDocumentKeys<'_> = serde_json::from_str(document)
            .map_err(|error| create_invalid_result_error(name, error))?;
        let schema =
            keys.schema.ok_or_else(|| create_invalid_result_error(name, "it has no schema"))?;
        if let Some(message) = describe_schema_mismatch(schema) {
            return Err(Error::new_input(name, None, message));
        }
        if keys.first.is_none() && keys.sampled_nodes.is_none() {
            return Err(create_invalid_result_error(name, "it has no sampled nodes"));
        }
        serde_json::from_str(keys.first.map_or(document, RawValue::get))
            .map_err(|error| create_invalid_result_error(name, error))
    }
}

fn create_invalid_result_error(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new_input(name, None, format!("it is not the JSON of delta-run or delta-merge: {cause}"))
}

/// Calls `visit` with each JSON document in `text`. `name` identifies the file in error messages.
pub(crate) fn for_each_document(
    text: impl Read,
    name: &str,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let remaining_bytes = Cell::new(MAX_DOCUMENT_BYTES);
    let documents = serde_json::Deserializer::from_reader(DocumentLimitReader {
        inner: text,
        remaining_bytes: &remaining_bytes,
    });
    for document in documents.into_iter::<Box<RawValue>>() {
        match document {
            Ok(document) => visit(document.get())?,
            Err(_) if remaining_bytes.get() == 0 => {
                return Err(create_invalid_result_error(
                    name,
                    format!("a document exceeds {MAX_DOCUMENT_BYTES} bytes"),
                ));
            }
            Err(error) => {
                return Err(Error::new_input(name, None, format!("it is not valid JSON: {error}")));
            }
        }
        remaining_bytes.set(MAX_DOCUMENT_BYTES);
    }
    Ok(())
}

/// A reader that fails once `remaining_bytes` reaches 0.
struct DocumentLimitReader<'a, R> {
    inner: R,
    remaining_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for DocumentLimitReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.remaining_bytes.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let byte_count = self.inner.read(buffer)?;
        self.remaining_bytes.set(self.remaining_bytes.get().saturating_sub(byte_count));
        Ok(byte_count)
    }
}
