//! Packed arrays of words, kept in recycled pages while the memory allows and in a spill file after.

use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use super::packing::{BitUnpacker, BitWidth, LANES, WordLine};
use super::pool::{ArcPagePool, PAGE_LINES, PooledPage};
use crate::error::Result;
use crate::runtime::{Job, SpillFile};

/// A spill file is read this many lines at a time.
const READ_LINES: usize = 512;

/// The storage for one stage's arrays. Its spill file is removed when the last array is dropped.
pub(in crate::convert) struct PackedArrayStore<'j> {
    job: &'j Job,
    pool: Arc<ArcPagePool>,
    open_page: Mutex<OpenPage>,
    spill: Arc<SpillFile>,
}

/// The page that the last array ended in.
#[derive(Default)]
struct OpenPage {
    page: Weak<PooledPage>,
    used_lines: usize,
}

/// An array stored in a [`PackedArrayStore`].
pub(in crate::convert) struct PackedArray {
    location: StorageLocation,
    width: BitWidth,
}

/// The location of an array's lines.
struct StorageLocation {
    backend: StorageBackend,
    first_line: usize,
}

enum StorageBackend {
    Pages(Vec<Arc<PooledPage>>),
    File(Arc<SpillFile>),
}

impl<'j> PackedArrayStore<'j> {
    pub fn new(job: &'j Job, pool: &Arc<ArcPagePool>) -> Self {
        Self {
            job,
            pool: Arc::clone(pool),
            open_page: Mutex::default(),
            spill: Arc::new(SpillFile::new(job)),
        }
    }

    /// Stores the low `width` bits of each word. Overwrites `words`.
    pub fn store_array(&self, words: &mut [WordLine], width: BitWidth) -> Result<PackedArray> {
        let lines = self.job.get_cpu_features().run_vectorized(
            #[inline(always)]
            move || width.pack_lines(words),
        );
        let location = match self.store_in_pages(lines)? {
            Some(location) => location,
            None => self.store_in_file(lines)?,
        };
        Ok(PackedArray { location, width })
    }

    /// `None` if the pool has too few pages left.
    fn store_in_pages(&self, mut lines: &[WordLine]) -> Result<Option<StorageLocation>> {
        let mut open = self.open_page.lock().unwrap();
        let mut pages = Vec::from_iter(open.page.upgrade());
        let first_line = if pages.is_empty() { 0 } else { open.used_lines };
        let end_line = first_line + lines.len();
        let Some(new_pages) = self.pool.allocate_pages(end_line.div_ceil(PAGE_LINES) - pages.len())
        else {
            return Ok(None);
        };
        pages.extend(new_pages);
        let used_lines = end_line % PAGE_LINES;
        let page = pages.last().filter(|_| used_lines > 0).map_or_default(Arc::downgrade);
        *open = OpenPage { page, used_lines };
        drop(open);

        for (page, part) in iter_page_ranges(&pages, first_line..end_line) {
            page.write_lines(part.start, lines.split_off(..part.len()).unwrap_or_default())?;
        }
        Ok(Some(StorageLocation { backend: StorageBackend::Pages(pages), first_line }))
    }

    fn store_in_file(&self, lines: &[WordLine]) -> Result<StorageLocation> {
        let first_line = self.spill.append_items(lines)? as usize / size_of::<WordLine>();
        self.pool.record_spilled_bytes(size_of_val(lines) as u64);
        Ok(StorageLocation { backend: StorageBackend::File(Arc::clone(&self.spill)), first_line })
    }

    /// Moves an array of `len` words out of memory, if it is there.
    pub(super) fn evict_array(&self, array: &mut PackedArray, len: usize) -> Result<()> {
        if let StorageBackend::Pages(_) = array.location.backend {
            let mut lines = Vec::new();
            let line_range = array.width.get_line_range(&(0..len));
            array.location.read_lines(line_range, |part| lines.extend_from_slice(part))?;
            array.location = self.store_in_file(&lines)?;
        }
        Ok(())
    }
}

/// Iterates over the `pages` that `lines` overlaps, each with the line range within that page.
fn iter_page_ranges(
    pages: &[Arc<PooledPage>],
    lines: Range<usize>,
) -> impl Iterator<Item = (&PooledPage, Range<usize>)> {
    let page_ranges =
        (lines.start / PAGE_LINES..lines.end.div_ceil(PAGE_LINES)).map(move |index| {
            let first = index * PAGE_LINES;
            (&*pages[index], lines.start.saturating_sub(first)..PAGE_LINES.min(lines.end - first))
        });
    page_ranges.filter(|(_, part)| !part.is_empty())
}

impl PackedArray {
    /// Appends the words in `range` to `out`, which should have capacity for `SLACK_WORDS` more.
    pub fn read_words(&self, range: Range<usize>, out: &mut Vec<u64>, job: &Job) -> Result<()> {
        let len = out.len() + range.len();
        let mut unpacker = BitUnpacker::new(self.width, range.start);
        self.location.read_lines(self.width.get_line_range(&range), |lines| {
            job.get_cpu_features().run_vectorized(
                #[inline(always)]
                || unpacker.unpack_lines(lines, out),
            )
        })?;
        out.truncate(len);
        Ok(())
    }
}

impl StorageLocation {
    /// Calls `callback` on consecutive slices of `lines`.
    fn read_lines(&self, lines: Range<usize>, mut callback: impl FnMut(&[WordLine])) -> Result<()> {
        let lines = self.first_line + lines.start..self.first_line + lines.end;
        match &self.backend {
            StorageBackend::Pages(pages) => {
                iter_page_ranges(pages, lines)
                    .for_each(|(page, part)| page.read_lines(part, &mut callback));
            }
            StorageBackend::File(file) => {
                let mut buffer = vec![[0; LANES]; lines.len().min(READ_LINES)];
                for first in lines.clone().step_by(READ_LINES) {
                    let part = &mut buffer[..READ_LINES.min(lines.end - first)];
                    file.read_items((first * size_of::<WordLine>()) as u64, part)?;
                    callback(part);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::pool::PAGE_BYTES;
    use super::*;

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(32))]
        #[test]
        fn round_trips_arrays_and_frees_shared_pages(
            line_counts in prop::collection::vec(
                prop_oneof![0..3_usize, Just(2 * PAGE_LINES), 0..5 * PAGE_LINES],
                1..9,
            ),
            page_count in 0..12_u64,
        ) {
            let job = crate::testing::create_job(1);
            let pool = Arc::new(ArcPagePool::default());
            pool.set_limit(page_count * PAGE_BYTES as u64);
            let store = PackedArrayStore::new(&job, &pool);
            let lens = Vec::from_iter(line_counts.iter().map(|lines| LANES * lines));
            let words = |len: usize| Vec::from_iter((0..len as u64).map(|index| index * 7 + len as u64));
            let put = |&len: &usize| {
                store.store_array(words(len).as_chunks_mut().0, BitWidth::from_bits(32)).unwrap()
            };
            let mut arrays = Vec::from_iter(lens.iter().map(put));
            store.evict_array(&mut arrays[0], lens[0]).unwrap();
            for (array, &len) in arrays.into_iter().zip(&lens) {
                let mut actual = Vec::new();
                array.read_words(len / 3..len, &mut actual, &job).unwrap();
                prop_assert!(actual == words(len)[len / 3..]);
            }
            pool.set_limit(0);
            prop_assert!(!pool.is_over_limit());
        }
    }
}
