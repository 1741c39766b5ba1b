//! Safe use of files: atomic outputs, overwrite rules, free space and changed inputs.

pub(crate) mod disk;
pub(crate) mod extension;
mod file_snapshot;
pub(crate) mod output;
mod output_target;
pub(crate) mod overwrite;
pub(crate) mod temp_dir;

pub(crate) use file_snapshot::FileSnapshot;
pub(crate) use overwrite::OutputKind;
pub use overwrite::OutputOptions;
