//! Compressed streams, detected by their signature bytes.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

use crate::runtime::memory::MIB;

/// No zstd file needs a larger window, and no xz file that its own tools write.
pub(in crate::input) const MAX_WINDOW_BYTES: u64 = 2 << 30;
/// The number of leading bytes that determine a file's compression and window size.
pub(in crate::input) const SIGNATURE_BYTES: u64 = 64;

pub(in crate::input) type ByteStream<'j> = Box<dyn Read + Send + 'j>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) enum Compression {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    /// Detects the compression of the file that starts with `signature`.
    pub fn detect_from_signature(signature: &[u8]) -> Option<Self> {
        match signature {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
                Some(Self::Bzip2)
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        }
    }

    /// Whether the decoder's memory depends on a window size that the file states.
    pub fn has_window(self) -> bool {
        matches!(self, Self::Zstd | Self::Xz)
    }

    /// The memory needed to decode the first member of the file that starts with `signature`.
    pub(in crate::input) fn estimate_decoder_bytes(self, signature: &[u8]) -> u64 {
        match self {
            Self::Gzip => 0,
            Self::Bzip2 => 4 * MIB,
            Self::Zstd => parse_zstd_window(signature).unwrap_or(0).next_power_of_two().max(MIB),
            Self::Xz => parse_xz_dictionary_size(signature).unwrap_or(0) + MIB,
        }
    }

    /// Decodes every member of `compressed`, in at most `max_bytes` of memory.
    pub(in crate::input) fn create_decoder<'j>(
        self,
        compressed: impl BufRead + Send + 'j,
        max_bytes: u64,
    ) -> io::Result<ByteStream<'j>> {
        Ok(match self {
            Self::Gzip => {
                Box::new(MultiMemberDecoder::new(compressed, GzDecoder::new, GzDecoder::into_inner))
            }
            Self::Bzip2 => {
                Box::new(MultiMemberDecoder::new(compressed, BzDecoder::new, BzDecoder::into_inner))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(compressed)?;
                decoder.window_log_max(max_bytes.min(MAX_WINDOW_BYTES).ilog2())?;
                Box::new(decoder)
            }
            Self::Xz => {
                use liblzma::stream::{CONCATENATED, Stream};
                let stream = Stream::new_stream_decoder(max_bytes, CONCATENATED)?;
                Box::new(liblzma::bufread::XzDecoder::new_stream(compressed, stream))
            }
        })
    }
}

/// Whether a decoder failed because a member needs a larger window than it was allowed.
pub(in crate::input) fn needs_larger_window(error: &io::Error) -> bool {
    use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge;
    let Some(cause) = error.get_ref() else { return false };
    let from_zstd = cause.downcast_ref::<zstd::Error>();
    from_zstd.is_some_and(|error| error.is(ZSTD_error_frameParameter_windowTooLarge))
        || matches!(cause.downcast_ref(), Some(liblzma::stream::Error::MemLimit))
}

/// The window size in a zstd frame header (RFC 8878, section 3.1.1.1).
fn parse_zstd_window(signature: &[u8]) -> Option<u64> {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    let [0x28, _, _, _, flags, descriptor, ..] = *signature else { return None };
    let window = if flags & SINGLE_SEGMENT != 0 {
        zstd::zstd_safe::get_frame_content_size(signature).ok()??
    } else {
        let base = 1_u64 << (10 + (descriptor >> 3));
        base + base / 8 * u64::from(descriptor & 7)
    };
    Some(window.min(MAX_WINDOW_BYTES))
}

/// The dictionary of the LZMA2 filter in an xz file's first block header.
fn parse_xz_dictionary_size(signature: &[u8]) -> Option<u64> {
    const STREAM_HEADER_BYTES: usize = 12;
    signature.get(STREAM_HEADER_BYTES..)?.windows(3).find_map(|filter| match *filter {
        [0x21, 1, size @ ..40] => Some((2 | u64::from(size & 1)) << (size / 2 + 11)),
        _ => None,
    })
}

/// Decodes concatenated members. Unlike the libraries' multi-member decoders, it skips the zero
/// padding that tapes and some archivers add, as `gzip` and `bzip2` do.
struct MultiMemberDecoder<R, D> {
    member: Option<D>,
    open_member: fn(R) -> D,
    close_member: fn(D) -> R,
}

impl<R, D> MultiMemberDecoder<R, D> {
    fn new(compressed: R, open_member: fn(R) -> D, close_member: fn(D) -> R) -> Self {
        Self { member: Some(open_member(compressed)), open_member, close_member }
    }
}

impl<R: BufRead, D: Read> Read for MultiMemberDecoder<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let bytes = member.read(buffer)?;
            if bytes > 0 || buffer.is_empty() {
                return Ok(bytes);
            }
            if let Some(mut compressed) = self.member.take().map(self.close_member)
                && skip_zeros(&mut compressed)?
            {
                self.member = Some((self.open_member)(compressed));
            }
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(compressed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = match compressed.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            buffered => buffered?,
        };
        match buffered.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zero_count => compressed.consume(zero_count),
        }
    }
}
