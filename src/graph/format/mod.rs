//! The `.csr` file format: its byte layout, its buffered reader, its writer and its full verification.

pub(crate) mod layout;
pub(super) mod section_reader;
mod verify;
pub(super) mod writer;
