//! Exports node names to Python.

use clusterability::{Name, Result};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::job::to_py_err;

/// Returns the names of `nodes`: as 64-bit integers if all are numeric and none was provided as a
/// string.
pub fn export_names<'py>(
    py: Python<'py>,
    graph: &clusterability::Graph,
    nodes: &[u32],
) -> PyResult<Bound<'py, PyAny>> {
    let map = graph.map().map_err(to_py_err)?;
    let names = py
        .detach(|| nodes.iter().map(|&node| map.name(node)).collect::<Result<Vec<_>>>())
        .map_err(to_py_err)?;
    let integers = match graph.has_text_ids().map_err(to_py_err)? {
        true => None,
        false => names.iter().map(|&name| parse_integer_name(name)).collect::<Option<Vec<_>>>(),
    };
    let exported = match integers {
        Some(integers) => PyByteArray::new(py, bytemuck::cast_slice(&integers)).into_any(),
        None => to_py_strings(py, &names)?,
    };
    graph.check_unchanged().map_err(to_py_err)?;
    Ok(exported)
}

fn parse_integer_name(name: Name<'_>) -> Option<i64> {
    match name {
        Name::Number(number) => number.try_into().ok(),
        Name::Text(negative @ [b'-', b'1'..=b'9', ..]) => {
            str::from_utf8(negative).ok()?.parse().ok()
        }
        Name::Text(_) => None,
    }
}

/// Python splits one string far faster than it creates many.
fn to_py_strings<'py>(py: Python<'py>, names: &[Name<'_>]) -> PyResult<Bound<'py, PyAny>> {
    let mut joined = Vec::new();
    for name in names {
        name.append_to(&mut joined);
        joined.push(0);
    }
    let text = PyBytes::new(py, &joined).call_method1("decode", ("utf-8", "surrogateescape"))?;
    let list = text.call_method1("split", ("\0",))?;
    list.call_method0("pop")?;
    Ok(list)
}
