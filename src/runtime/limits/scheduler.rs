//! The cores and memory that a cluster scheduler has allocated, read from its environment
//! variables.

use crate::runtime::memory::MIB;

/// The variables that contain a job's core count under Grid Engine, PBS Pro and OpenPBS, Torque,
/// and LSF.
const CORE_COUNT_VARIABLES: [&str; 4] = ["NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC"];

/// This process's portion of its job's allocation. `None` means that no scheduler set the limit.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::runtime) struct SchedulerLimits {
    pub core_count: Option<u64>,
    pub memory_bytes: Option<u64>,
}

impl SchedulerLimits {
    pub fn from_current_process() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// A job inherits the variables of the job that submitted it, and stale values are
    /// indistinguishable from current ones. So if several variables set a limit, the minimum
    /// applies.
    fn from_variables(get_variable: impl Fn(&str) -> Option<String>) -> Self {
        let parse_positive =
            |name: &str| get_variable(name)?.parse().ok().filter(|&value: &u64| value > 0);
        // Only `srun` starts several tasks. A batch script has the node's entire allocation.
        let task_count = get_variable("SLURM_STEP_TASKS_PER_NODE")
            .and_then(|counts| {
                parse_node_task_count(&counts, parse_positive("SLURM_NODEID").unwrap_or(0))
            })
            .unwrap_or(1);
        let slurm_cores = parse_positive("SLURM_CPUS_PER_TASK").or_else(|| {
            parse_positive("SLURM_CPUS_ON_NODE").map(|cores| (cores / task_count).max(1))
        });
        let node_limit_bytes =
            parse_positive("SLURM_MEM_PER_NODE").map(|size| size.saturating_mul(MIB) / task_count);
        let core_limit_bytes = parse_positive("SLURM_MEM_PER_CPU")
            .map(|size| size.saturating_mul(MIB).saturating_mul(slurm_cores.unwrap_or(1)));
        Self {
            core_count: CORE_COUNT_VARIABLES
                .into_iter()
                .filter_map(parse_positive)
                .chain(slurm_cores)
                .min(),
            memory_bytes: node_limit_bytes.into_iter().chain(core_limit_bytes).min(),
        }
    }
}

/// Returns the task count of `node` from Slurm's `counts`, in which `2(x3),1` means three nodes
/// with two tasks and one node with one task.
fn parse_node_task_count(counts: &str, node: u64) -> Option<u64> {
    let mut cumulative_node_count = 0_u64;
    for entry in counts.split(',') {
        let (task_count, node_count) =
            entry.trim_end_matches(')').split_once("(x").unwrap_or((entry, "1"));
        cumulative_node_count = cumulative_node_count.saturating_add(node_count.parse().ok()?);
        if node < cumulative_node_count {
            return task_count.parse().ok().filter(|&task_count| task_count > 0);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_limits(variables: &str) -> SchedulerLimits {
        SchedulerLimits::from_variables(|name| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        })
    }

    #[test]
    fn reads_core_count_from_every_scheduler() {
        for name in
            CORE_COUNT_VARIABLES.into_iter().chain(["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"])
        {
            assert_eq!(
                parse_limits(&format!("{name}=3")),
                SchedulerLimits { core_count: Some(3), memory_bytes: None }
            );
        }
        assert_eq!(
            parse_limits("NSLOTS=0 NCPUS=many"),
            SchedulerLimits { core_count: None, memory_bytes: None }
        );
    }

    #[test]
    fn uses_minimum_of_memory_variables() {
        let per_core = "SLURM_CPUS_PER_TASK=2 SLURM_MEM_PER_CPU=100";
        assert_eq!(
            parse_limits(&format!("{per_core} SLURM_MEM_PER_NODE=9000")).memory_bytes,
            Some(200 * MIB)
        );
        assert_eq!(
            parse_limits(&format!("{per_core} SLURM_MEM_PER_NODE=150")).memory_bytes,
            Some(150 * MIB)
        );
    }

    #[test]
    fn divides_node_limits_among_step_tasks() {
        let job = "SLURM_MEM_PER_NODE=1200 SLURM_CPUS_ON_NODE=12 SLURM_TASKS_PER_NODE=4(x2),3";
        assert_eq!(
            parse_limits(job),
            SchedulerLimits { core_count: Some(12), memory_bytes: Some(1200 * MIB) }
        );
        for (node, task_count) in [(0, 4), (1, 4), (2, 3)] {
            let task = format!("{job} SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID={node}");
            let expected = SchedulerLimits {
                core_count: Some(12 / task_count),
                memory_bytes: Some(1200 / task_count * MIB),
            };
            assert_eq!(parse_limits(&task), expected);
        }
    }
}
