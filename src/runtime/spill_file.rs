//! An append-only temporary file for arrays that exceed the memory cap. The caller decides what to
//! spill.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

use super::job::Job;
use crate::error::Result;

/// Threads may append and read concurrently. The file is created on first use, and removed on drop.
pub(crate) struct SpillFile {
    job: Job,
    file: OnceLock<File>,
    byte_count: AtomicU64,
}

impl SpillFile {
    pub fn new(job: &Job) -> Self {
        Self { job: job.clone(), file: OnceLock::new(), byte_count: AtomicU64::new(0) }
    }

    /// Appends `items`, and returns their byte offset.
    pub fn append_items<T: Pod>(&self, items: &[T]) -> Result<u64> {
        let file = self.get_or_create_file()?;
        let offset = self.byte_count.fetch_add(size_of_val(items) as u64, Relaxed);
        file.write_all_at(bytemuck::cast_slice(items), offset)
            .map_err(|error| self.job.create_temp_file_error(error))?;
        Ok(offset)
    }

    /// Fills `items` from the byte offset `offset`.
    pub fn read_items<T: Pod>(&self, offset: u64, items: &mut [T]) -> Result<()> {
        self.get_or_create_file()?
            .read_exact_at(bytemuck::cast_slice_mut(items), offset)
            .map_err(|error| self.job.create_temp_file_error(error))
    }

    pub fn get_byte_count(&self) -> u64 {
        self.byte_count.load(Relaxed)
    }

    fn get_or_create_file(&self) -> Result<&File> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        // If two threads race, the second thread's file is dropped unused.
        let file = self.job.create_temp_file()?;
        Ok(self.file.get_or_init(|| file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn reads_concurrently_appended_arrays() {
        let job = Job::new(&Limits { threads: Some(3), ..Limits::default() }).unwrap();
        let file = SpillFile::new(&job);
        let append = |offsets: &mut Vec<_>, value: u32| {
            file.append_items(&[value; 5]).map(|offset| offsets.push((value, offset)))
        };
        let offsets = job.for_each_parallel(3, 0..100, Vec::new, append).unwrap().concat();
        assert_eq!(file.get_byte_count(), 2000);
        for (value, offset) in offsets {
            let mut items = [0_u32; 5];
            file.read_items(offset, &mut items).unwrap();
            assert_eq!(items, [value; 5]);
        }
    }

    #[test]
    fn names_missing_directory_on_first_append() {
        let directory = tempfile::tempdir().unwrap();
        let temp_dir = Some(directory.path().join("missing"));
        let file = SpillFile::new(&Job::new(&Limits { temp_dir, ..Limits::default() }).unwrap());
        assert!(file.append_items(&[1_u8]).unwrap_err().to_string().contains("missing"));
        assert_eq!(file.get_byte_count(), 0);
    }
}
