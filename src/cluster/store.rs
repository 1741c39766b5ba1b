//! Arrays that stay in memory while the cap allows, and go to a temporary file after that.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::workspace::{ClusterWorkspace, OPERATION_NAME};
use crate::error::Result;
use crate::runtime::{Reservation, SpillFile};

/// An array that was put in a [`ArrayStore`].
pub(super) enum StoredArray<T> {
    InMemory(Vec<T>),
    InFile { offset: u64, len: usize },
}

/// Its memory and its file are released when it is dropped.
pub(super) struct ArrayStore<'w> {
    workspace: &'w ClusterWorkspace<'w>,
    memory: Mutex<Reservation>,
    file: SpillFile,
}

impl<'w> ArrayStore<'w> {
    pub fn new(workspace: &'w ClusterWorkspace<'w>) -> Result<Self> {
        let memory = Mutex::new(workspace.job.reserve_memory(0, OPERATION_NAME)?);
        Ok(Self { workspace, memory, file: SpillFile::new(workspace.job) })
    }

    pub fn store_array<T: Pod>(&self, items: &[T]) -> Result<StoredArray<T>> {
        let job = self.workspace.job;
        let bytes = size_of_val(items) as u64;
        let fits_in_memory =
            job.get_free_memory() >= bytes.saturating_add(self.workspace.headroom_bytes);
        if bytes == 0
            || fits_in_memory && self.memory.lock().unwrap().grow_by(bytes, OPERATION_NAME).is_ok()
        {
            return Ok(StoredArray::InMemory(items.to_vec()));
        }
        let offset = self.file.append_items(items)?;
        self.workspace.spilled_bytes.fetch_add(bytes, Relaxed);
        Ok(StoredArray::InFile { offset, len: items.len() })
    }

    /// The items, which are read into `buffer` if they are in the file.
    pub fn get<'a, T: Pod>(
        &self,
        stored: &'a StoredArray<T>,
        buffer: &'a mut Vec<T>,
    ) -> Result<&'a [T]> {
        match *stored {
            StoredArray::InMemory(ref items) => Ok(items),
            StoredArray::InFile { offset, len } => {
                buffer.resize(len, T::zeroed());
                self.file.read_items(offset, buffer)?;
                Ok(buffer)
            }
        }
    }

    pub fn has_spilled(&self) -> bool {
        self.file.get_byte_count() > 0
    }
}
