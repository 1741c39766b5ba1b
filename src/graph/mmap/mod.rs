//! Memory-mapped access to a `.csr` file.

mod budget;
pub(super) mod mapping;
pub(super) mod resident_pages;
mod sigbus;
