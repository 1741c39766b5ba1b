//! Exports a graph as array buffers, which Python passes to other libraries.

use clusterability::Graph;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyByteArray, PyBytes, PyDict};

use crate::arguments::LimitKeywords;
use crate::job::to_py_err;

/// Returns the out-lists of `graph` in CSR form. `starts` has the offset of each node's list and
/// the end of the last, as `u64`. `targets` has the concatenated lists, as `u32`.
pub fn export_out_lists<'py>(
    py: Python<'py>,
    graph: &Graph,
    limits: LimitKeywords,
) -> PyResult<Bound<'py, PyDict>> {
    let mut starts = Vec::with_capacity(graph.nodes() as usize + 1);
    starts.push(0_u64);
    // The targets are written directly into Python's memory, so there is never a second copy.
    let targets = PyByteArray::new_with(py, size_of::<u32>() * graph.arcs() as usize, |bytes| {
        let mut written_bytes = 0;
        let append = |list: &[u32]| {
            let list: &[u8] = bytemuck::cast_slice(list);
            bytes[written_bytes..][..list.len()].copy_from_slice(list);
            written_bytes += list.len();
            starts.push((written_bytes / size_of::<u32>()) as u64);
        };
        limits.run_job(py, |job| graph.for_each_out_list(job, append))
    })?;
    let starts = PyByteArray::new(py, bytemuck::cast_slice(&starts));
    [("starts", starts), ("targets", targets)].into_py_dict(py)
}

/// Returns a dict with the class `names` and, under the key "places", each node's class index as a
/// `u32`. Returns `None` if the graph has no classes.
pub fn export_classes<'py>(py: Python<'py>, graph: &Graph) -> PyResult<Option<Bound<'py, PyDict>>> {
    let names = graph.class_names().map_err(to_py_err)?;
    if names.is_empty() {
        return Ok(None);
    }
    let read_class_indices = || -> clusterability::Result<Vec<u32>> {
        let map = graph.map()?;
        let class_indices = (0..graph.nodes()).map(|node| map.class(node)).collect();
        graph.check_unchanged().and(class_indices)
    };
    let class_indices = py.detach(read_class_indices).map_err(to_py_err)?;
    let classes = PyDict::new(py);
    classes.set_item("names", Vec::from_iter(names.iter().map(|name| PyBytes::new(py, name))))?;
    classes.set_item("places", PyByteArray::new(py, bytemuck::cast_slice(&class_indices)))?;
    Ok(Some(classes))
}
