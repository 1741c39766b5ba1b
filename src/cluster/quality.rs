//! Modularity and conductance, read from the graph that has a node for each community.

use super::level::GraphLevel;
use super::passes::{RowReader, split_into_tasks};
use super::rows::NodeRow;
use super::workspace::OPERATION_NAME;
use crate::error::Result;
use crate::runtime::Job;

/// The two terms of directed modularity, which on an undirected graph is the usual one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ModularityTerms {
    /// The fraction of arcs that lie inside communities.
    pub inside: f64,
    /// The fraction that would if arcs were rewired, keeping every degree.
    pub expected_fraction: f64,
    /// The fraction of arcs in communities that are entire connected components.
    pub component_fraction: f64,
}

impl ModularityTerms {
    pub fn evaluate_at(self, resolution: f64) -> f64 {
        self.inside - resolution * self.expected_fraction
    }
}

/// A community's cut over its volume, or over the rest's if that is less. `None` if either is 0.
pub(super) fn compute_conductance(row: NodeRow<'_>, arcs: u64) -> Option<f64> {
    let volume = row.volume.get_total();
    let smaller = volume.min((2 * arcs).saturating_sub(volume));
    (smaller > 0).then(|| row.sum_weights() as f64 / smaller as f64)
}

/// Calls `inspect` on the row of each community in order, with its neighbours' `labels`, and returns
/// the modularity. That of a graph without arcs is 0.
pub(super) fn measure_modularity(
    communities: &dyn GraphLevel,
    labels: &[u32],
    job: &Job,
    mut inspect: impl FnMut(NodeRow<'_>),
) -> Result<ModularityTerms> {
    let reader_bytes = RowReader::estimate_bytes(communities.get_shape().max_row_len);
    let _buffers =
        job.reserve_memory(communities.get_buffer_bytes() + reader_bytes, OPERATION_NAME)?;
    let mut reader = RowReader::default();
    let mut arcs = 0;
    let mut cut_endpoints = 0;
    let mut component_arcs = 0;
    let mut expected_inside = 0.0;
    communities.for_each_block(&mut |block| {
        job.check_cancelled()?;
        split_into_tasks(block, 1).try_for_each(|nodes| {
            reader.visit_rows(block, nodes, labels, |row| {
                arcs += row.volume.outgoing;
                cut_endpoints += row.sum_weights();
                component_arcs += if row.neighbors.is_empty() { row.volume.outgoing } else { 0 };
                expected_inside += row.volume.compute_expected_arcs(row.volume);
                inspect(row);
                Ok(())
            })
        })
    })?;
    if arcs == 0 {
        return Ok(ModularityTerms::default());
    }
    let ends = 2.0 * arcs as f64;
    Ok(ModularityTerms {
        inside: 1.0 - cut_endpoints as f64 / ends,
        expected_fraction: expected_inside / (ends * arcs as f64),
        component_fraction: component_arcs as f64 / arcs as f64,
    })
}
