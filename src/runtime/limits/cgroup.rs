//! The memory available to this process under Linux control groups.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The file names and statistic keys of one version of the cgroup interface.
struct CgroupVersion {
    file_system: &'static str,
    /// How the hierarchy with the memory controller is listed; version 2 has only one, unnamed.
    controller: &'static str,
    limit_files: &'static [&'static str],
    usage_file: &'static str,
    /// The lines of `memory.stat` for cache, which the system drops before it enforces a limit.
    cache_keys: &'static [&'static str],
}

const VERSIONS: [CgroupVersion; 2] = [
    CgroupVersion {
        file_system: "cgroup",
        controller: "memory",
        limit_files: &["memory.limit_in_bytes"],
        usage_file: "memory.usage_in_bytes",
        cache_keys: &["total_active_file", "total_inactive_file"],
    },
    CgroupVersion {
        file_system: "cgroup2",
        controller: "",
        limit_files: &["memory.max", "memory.high"],
        usage_file: "memory.current",
        cache_keys: &["active_file", "inactive_file", "slab_reclaimable"],
    },
];

/// Returns the minimum free memory of this process's cgroup and its ancestors.
pub(in crate::runtime) fn read_free_memory() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let mounts = std::fs::read("/proc/self/mountinfo").ok()?;
    compute_min_free_bytes(&groups, &String::from_utf8_lossy(&mounts))
}

fn compute_min_free_bytes(groups: &str, mounts: &str) -> Option<u64> {
    let read_version = |version: &CgroupVersion| {
        let directories = version.list_directories(groups, mounts)?;
        directories.iter().filter_map(|directory| version.read_free_bytes(directory)).min()
    };
    VERSIONS.iter().filter_map(read_version).min()
}

impl CgroupVersion {
    fn has_controller(&self, controllers: &str) -> bool {
        controllers.split(',').any(|name| name == self.controller)
    }

    /// Returns the directories of the process's cgroup and of all its visible ancestors.
    fn list_directories(&self, groups: &str, mounts: &str) -> Option<Vec<PathBuf>> {
        // A line is `number:controllers:path`.
        let group = groups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            self.has_controller(controllers).then_some(Path::new(path))
        })?;
        // A line is `id parent device root mount-point ... - file-system source options`.
        mounts.lines().find_map(|line| {
            let (mount_fields, file_system_fields) = line.split_once(" - ")?;
            let [_, _, _, root, mount_point, ..] = Vec::from_iter(mount_fields.split(' '))[..]
            else {
                return None;
            };
            let [file_system, _, options] = Vec::from_iter(file_system_fields.split(' '))[..]
            else {
                return None;
            };
            let has_memory = self.controller.is_empty() || self.has_controller(options);
            if file_system != self.file_system || !has_memory {
                return None;
            }
            let relative_path = group.strip_prefix(root).ok()?;
            Some(relative_path.ancestors().map(|path| Path::new(mount_point).join(path)).collect())
        })
    }

    /// Returns the limit of the cgroup in `directory` minus its usage, or `None` if it has no
    /// limit.
    fn read_free_bytes(&self, directory: &Path) -> Option<u64> {
        let read_number =
            |file: &str| read_to_string(directory.join(file)).ok()?.trim().parse::<u64>().ok();
        let limit = self.limit_files.iter().filter_map(|file| read_number(file)).min()?;
        let statistics = read_to_string(directory.join("memory.stat")).unwrap_or_default();
        let cache_bytes: u64 = statistics
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(name, _)| self.cache_keys.contains(name))
            .filter_map(|(_, bytes)| bytes.parse::<u64>().ok())
            .sum();
        let used_bytes = read_number(self.usage_file).unwrap_or(0).saturating_sub(cache_bytes);
        Some(limit.saturating_sub(used_bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED_MOUNT: &str = "/ DIRECTORY rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    /// Returns the free memory in a mock hierarchy that contains `files` and is mounted at `mount`.
    fn compute_mock_free_bytes(groups: &str, mount: &str, files: &[(&str, &str)]) -> Option<u64> {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = directory.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        }
        let mount = mount.replace("DIRECTORY", directory.path().to_str().unwrap());
        compute_min_free_bytes(
            groups,
            &format!("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {mount}\n"),
        )
    }

    #[test]
    fn applies_minimum_limit_of_all_ancestors() {
        let compute_task_free_bytes =
            |files| compute_mock_free_bytes("0::/job/step/task\n", UNIFIED_MOUNT, files);
        assert_eq!(compute_task_free_bytes(&[("job/step/task/memory.max", "max")]), None);
        assert_eq!(
            compute_task_free_bytes(&[("job/memory.max", "900"), ("other/memory.max", "5")]),
            Some(900)
        );
        assert_eq!(
            compute_task_free_bytes(&[("job/memory.max", "900"), ("job/step/memory.high", "700")]),
            Some(700)
        );
    }

    #[test]
    fn subtracts_usage_excluding_cache() {
        let files = [
            ("job/memory.max", "1000"),
            ("job/memory.current", "950"),
            ("job/memory.stat", "anon 300\nfile 650\nshmem 50\nactive_file 200\ninactive_file 400"),
            ("job/task/memory.max", "800"),
        ];
        assert_eq!(compute_mock_free_bytes("0::/job/task\n", UNIFIED_MOUNT, &files), Some(650));
    }

    #[test]
    fn reads_version_1_inside_container() {
        let files = [
            ("memory.limit_in_bytes", "1000"),
            ("memory.usage_in_bytes", "500"),
            ("memory.stat", "inactive_file 1\ntotal_inactive_file 400"),
            ("task/memory.limit_in_bytes", "9223372036854771712"),
        ];
        let groups = "5:cpu,cpuacct:/elsewhere\n4:memory:/docker/1f/task\n0::/\n";
        let mount = "/docker/1f DIRECTORY ro - cgroup cgroup rw,memory";
        assert_eq!(compute_mock_free_bytes(groups, mount, &files), Some(900));
    }
}
