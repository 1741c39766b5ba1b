//! Writing a `.csr` file front to back, with its checksums and fingerprint.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::Xxh3;

use super::layout::*;

/// Writes of this size and alignment let the system cache the file in huge pages.
const WRITE_BYTES: u64 = 2 << 20;

/// Appends sections one after the other. The caller fills in the header's counts.
pub(crate) struct CsrWriter<'f> {
    pub header: CsrHeader,
    file: &'f File,
    buffer: Vec<u8>,
    /// Bytes appended so far, buffered ones included.
    position: u64,
    block_hasher: crc32fast::Hasher,
    checksums: Vec<u32>,
    fingerprint: Xxh3,
    syncer: Option<BackgroundSyncer>,
}

impl<'f> CsrWriter<'f> {
    pub const BYTES: u64 = WRITE_BYTES;

    /// With `durable`, what is written goes to disk in the background while work goes on.
    pub fn new(file: &'f File, durable: bool) -> io::Result<Self> {
        let mut buffer = Vec::with_capacity(WRITE_BYTES as usize);
        buffer.resize(HEADER_BYTES as usize, 0);
        let mut header = CsrHeader { magic: MAGIC, ..CsrHeader::zeroed() };
        header.set_features(FormatFeatures::default());
        Ok(Self {
            header,
            file,
            buffer,
            position: HEADER_BYTES,
            block_hasher: crc32fast::Hasher::new(),
            checksums: Vec::new(),
            fingerprint: Xxh3::new(),
            syncer: if durable {
                Some(BackgroundSyncer::spawn_thread(file.try_clone()?)?)
            } else {
                None
            },
        })
    }

    /// Adds `items` to `section`, which is either new or the one last added to.
    pub fn append_slice<T: Pod>(&mut self, section: Section, items: &[T]) -> io::Result<()> {
        use Section::*;
        let bytes: &[u8] = bytemuck::cast_slice(items);
        if bytes.is_empty() {
            return Ok(());
        }
        if self.header.get_extent(section).bytes == 0 {
            self.pad_to_alignment()?;
            self.header.sections[section as usize].offset = self.position;
        }
        self.header.sections[section as usize].bytes += bytes.len() as u64;
        if matches!(section, Numbers | NameStarts | NameBytes | OutLists | Nodes) {
            self.fingerprint.update(bytes);
        }
        self.write_bytes(bytes)
    }

    /// Adds every item of an iterator to `section`.
    pub fn append_items<T: Pod>(
        &mut self,
        section: Section,
        mut items: impl Iterator<Item = T>,
    ) -> io::Result<()> {
        let mut chunk = Vec::new();
        loop {
            chunk.clear();
            chunk.extend(items.by_ref().take(4096));
            if chunk.is_empty() {
                return Ok(());
            }
            self.append_slice(section, &chunk)?;
        }
    }

    /// Adds a list of texts, as their starts in one section and their bytes in another.
    pub fn append_texts<'a>(
        &mut self,
        [starts, bytes]: [Section; 2],
        mut texts: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> io::Result<()> {
        let mut end = 0;
        let end_offsets = texts.clone().map(|text| {
            end += text.len() as u64;
            end
        });
        self.append_items(starts, std::iter::once(0).chain(end_offsets))?;
        let mut chunk = Vec::new();
        texts.try_for_each(|text| {
            chunk.extend_from_slice(text);
            if chunk.len() >= 1 << 16 {
                self.append_slice(bytes, &chunk)?;
                chunk.clear();
            }
            io::Result::Ok(())
        })?;
        self.append_slice(bytes, &chunk)
    }

    fn pad_to_alignment(&mut self) -> io::Result<()> {
        let padding = self.position.next_multiple_of(SECTION_ALIGNMENT) - self.position;
        self.write_bytes(&[0; SECTION_ALIGNMENT as usize][..padding as usize])
    }

    fn write_bytes(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let block_remaining = (BLOCK_BYTES - self.position % BLOCK_BYTES) as usize;
            let (head, tail) = bytes.split_at(block_remaining.min(bytes.len()));
            self.block_hasher.update(head);
            self.buffer.extend_from_slice(head);
            self.position += head.len() as u64;
            if self.position.is_multiple_of(BLOCK_BYTES) {
                self.checksums.push(std::mem::take(&mut self.block_hasher).finalize());
            }
            if self.position.is_multiple_of(WRITE_BYTES) {
                self.flush_buffer()?;
                self.syncer.iter().for_each(BackgroundSyncer::request_sync);
            }
            bytes = tail;
        }
        Ok(())
    }

    /// Makes all that was appended readable from the file.
    pub fn flush_buffer(&mut self) -> io::Result<()> {
        self.file.write_all_at(&self.buffer, self.position - self.buffer.len() as u64)?;
        self.buffer.clear();
        Ok(())
    }

    /// Makes the file valid in its current state: writes the checksums and then the header. More
    /// sections may follow, which overwrite the checksums.
    pub fn write_checksums_and_header(&mut self) -> io::Result<()> {
        self.pad_to_alignment()?;
        self.flush_buffer()?;
        self.file.write_all_at(bytemuck::cast_slice(&self.checksums), self.position)?;
        if !self.position.is_multiple_of(BLOCK_BYTES) {
            let checksum_offset = self.position + size_of_val(&self.checksums[..]) as u64;
            self.file.write_all_at(
                &self.block_hasher.clone().finalize().to_le_bytes(),
                checksum_offset,
            )?;
        }
        let header = &mut self.header;
        let mut fingerprint = self.fingerprint.clone();
        let identity = [
            header.directed.into(),
            header.node_count,
            header.numeric_node_count,
            header.first_number,
        ];
        fingerprint.update(bytemuck::bytes_of(&identity));
        if header.get_features().is_bipartite {
            let first_side = [header.first_side_node_count, header.first_side_numeric_count];
            fingerprint.update(bytemuck::bytes_of(&first_side));
        }
        header.fingerprint = fingerprint.digest();
        header.checksums_offset = self.position;
        header.checksum = header.compute_checksum();
        self.file.write_all_at(bytemuck::bytes_of(header), 0)
    }

    /// Writes the final checksums and header, and waits for the background sync.
    pub fn finish_file(mut self) -> io::Result<()> {
        self.write_checksums_and_header()?;
        self.syncer.map_or(Ok(()), BackgroundSyncer::join_thread)
    }
}

/// A thread that syncs the file during writing, so that the final sync is short.
struct BackgroundSyncer {
    requests: SyncSender<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl BackgroundSyncer {
    fn spawn_thread(file: File) -> io::Result<Self> {
        let (requests, received) = sync_channel(1);
        let sync = move || received.iter().try_for_each(|()| file.sync_data());
        Ok(Self { requests, thread: std::thread::Builder::new().spawn(sync)? })
    }

    fn request_sync(&self) {
        // A full channel means that a sync is already pending.
        let _ = self.requests.try_send(());
    }

    /// The system reports a failed write-back once, so the thread's error must not be lost.
    fn join_thread(self) -> io::Result<()> {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
