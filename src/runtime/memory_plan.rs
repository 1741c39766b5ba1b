//! Forecasts of peak memory, so that an operation fails before its first stage and the error names
//! a cap that is sufficient for every stage.

use super::job::Job;
use crate::error::Result;

/// The minimum memory of an operation: the bytes that it holds throughout, and its largest stage.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub(crate) struct MemoryPlan {
    resident_bytes: u64,
    max_stage_bytes: u64,
}

/// A plan that holds this many bytes throughout.
impl From<u64> for MemoryPlan {
    fn from(resident_bytes: u64) -> Self {
        Self { resident_bytes, max_stage_bytes: 0 }
    }
}

impl MemoryPlan {
    /// Adds `bytes` that are held during all stages.
    pub fn add_resident(self, bytes: u64) -> Self {
        Self { resident_bytes: self.resident_bytes.saturating_add(bytes), ..self }
    }

    /// Adds a stage, as a byte count or a nested plan. Its memory is released before the next stage.
    pub fn add_stage(self, stage: impl Into<Self>) -> Self {
        Self { max_stage_bytes: self.max_stage_bytes.max(stage.into().get_peak_bytes()), ..self }
    }

    pub fn get_peak_bytes(self) -> u64 {
        self.resident_bytes.saturating_add(self.max_stage_bytes)
    }

    /// Returns a memory error that names `operation` unless the peak fits beside the job's current
    /// reservations.
    pub fn check_fits(self, operation: &str, job: &Job) -> Result<()> {
        job.check_available_memory(self.get_peak_bytes(), operation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::memory::MIB;
    use crate::{Error, Limits};

    fn create_job(cap: u64) -> Job {
        Job::new(&Limits { threads: Some(1), memory: Some(cap), ..Limits::default() }).unwrap()
    }

    #[test]
    fn names_cap_for_resident_bytes_and_largest_stage() {
        let nested = MemoryPlan::from(20 * MIB).add_stage(30 * MIB).add_stage(MIB);
        let plan = MemoryPlan::from(MIB).add_stage(nested).add_stage(40 * MIB).add_resident(MIB);
        assert_eq!(plan.get_peak_bytes(), 52 * MIB);
        let Err(Error::Memory { needed, .. }) = plan.check_fits("a test", &create_job(32 * MIB))
        else {
            panic!("expected a memory error");
        };
        assert!(plan.check_fits("a test", &create_job(needed)).is_ok());
        assert!(plan.check_fits("a test", &create_job(needed - MIB)).is_err());
    }
}
