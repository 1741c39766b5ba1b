//! Deserializes the keywords for reading into the library's `ReadOptions`, which declares them.

use clusterability::{ConvertOptions, ReadOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::arguments::{create_type_error, extract_entry};

pub struct ReadKeywords(pub ConvertOptions);

impl<'py> FromPyObject<'_, 'py> for ReadKeywords {
    type Error = PyErr;

    fn extract(keywords: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut entries = Map::new();
        for (name, value) in keywords.cast::<PyDict>()?.iter() {
            let name: String = name.extract()?;
            if !matches!(name.as_str(), "nodes" | "class_column") {
                let entry = convert_keyword(&name, &value)?;
                entries.insert(name, entry);
            }
        }
        Ok(Self(ConvertOptions {
            read: ReadOptions::deserialize(entries)
                .map_err(|error| PyValueError::new_err(error.to_string()))?,
            // Not through JSON, which cannot hold a path that is not UTF-8.
            nodes: extract_entry(&keywords, "nodes")?,
            class_column: extract_entry(&keywords, "class_column")?,
            ..ConvertOptions::default()
        }))
    }
}

/// Converts `value` to JSON, and validates it alone, so that an error can name the keyword.
fn convert_keyword(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Value> {
    let entry = match value.extract::<Vec<Bound<'_, PyAny>>>() {
        Ok(items) => items.iter().map(convert_scalar).collect(),
        Err(_) => convert_scalar(value),
    };
    let entry = entry.ok_or_else(|| create_type_error(name, value))?;
    let Err(error) = ReadOptions::deserialize(json!({ name: entry })) else { return Ok(entry) };
    // serde_json reveals the kind of an error only in its text.
    let message = error.to_string();
    if message.starts_with("invalid type") || message.starts_with("invalid length") {
        Err(create_type_error(name, value))
    } else {
        Err(PyValueError::new_err(format!("{name}: {message}")))
    }
}

fn convert_scalar(value: &Bound<'_, PyAny>) -> Option<Value> {
    let as_bool = value.extract::<bool>().map(Value::from);
    as_bool.or_else(|_| value.extract::<String>().map(Value::from)).ok()
}
