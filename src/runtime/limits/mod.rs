//! The resource limits that the environment sets: cgroups, the scheduler and `ulimit -v`.

pub(crate) mod address_space;
pub(super) mod cgroup;
pub(super) mod scheduler;
