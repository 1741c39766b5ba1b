//! The state that the steps of one clustering have in common.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::level::LevelShape;
use crate::runtime::{Job, Reservation, Resources};

/// The name of the operation in memory errors.
pub(super) const OPERATION_NAME: &str = "clustering this graph";
/// Moving ends when a pass over the entire graph gains less modularity than this.
const MIN_PASS_GAIN: f64 = 0.002;
/// A pass over fewer entries than this is cheap, so its threshold is proportionally lower.
const QUICK_PASS_ENTRIES: u64 = 1 << 22;

/// Which clustering is running. Only the progress display depends on it.
#[derive(Clone, Copy)]
pub(super) enum ClusteringPhase {
    Trial,
    Final,
    BorderCheck,
}

pub(super) struct ClusterWorkspace<'j> {
    pub job: &'j Job,
    /// The mean arcs of a link: from 1 to 2, as more of them are mutual.
    pub arcs_per_link: f64,
    /// The shape of the first level, which is the graph itself.
    pub graph_shape: LevelShape,
    /// The memory that any step may need, which neither the map nor stored levels may take.
    pub headroom_bytes: u64,
    pub spilled_bytes: AtomicU64,
    pub phase: Mutex<ClusteringPhase>,
    pub _node_arrays: Reservation,
}

impl ClusterWorkspace<'_> {
    /// Adds how the graph was read and what was spilled to the `measured` time and memory.
    pub fn describe_resources(&self, is_mapped: bool, measured: Resources) -> Resources {
        Resources {
            path: Some(if is_mapped { Resources::MAPPED } else { Resources::STREAMING }),
            spilled_bytes: Some(self.spilled_bytes.load(Relaxed)),
            ..measured
        }
    }

    /// Returns the gain in modularity above which `level` gets another pass.
    pub fn get_min_gain(&self, level: LevelShape) -> f64 {
        MIN_PASS_GAIN * level.entries as f64
            / self.graph_shape.entries.max(QUICK_PASS_ENTRIES) as f64
    }

    pub fn set_phase(&self, phase: ClusteringPhase) {
        *self.phase.lock().unwrap() = phase;
    }

    pub fn start_moving_stage(&self, node_count: u32) {
        let stage = match *self.phase.lock().unwrap() {
            ClusteringPhase::Trial => "Trial: moving nodes",
            ClusteringPhase::Final => "Moving nodes",
            ClusteringPhase::BorderCheck => "Checking borders: moving nodes",
        };
        self.job.start_stage(stage, node_count.into());
    }

    pub fn start_merging_stage(&self, visit_count: u64) {
        let stage = match *self.phase.lock().unwrap() {
            ClusteringPhase::Trial => "Trial: merging groups",
            ClusteringPhase::Final => "Merging groups",
            ClusteringPhase::BorderCheck => "Checking borders: merging groups",
        };
        self.job.start_stage(stage, visit_count);
    }
}
