//! Partition columns, which Hive and its successors encode in directory names.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::percent_decode;

/// The directory names that Hive, Spark and DuckDB use for a null partition value.
const NULL_PARTITIONS: [&[u8]; 2] = [b"__HIVE_DEFAULT_PARTITION__", b"NULL"];

/// A column that is encoded in a directory name, such as `day=2024-03-01`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HivePartition {
    pub name: Vec<u8>,
    /// Empty for null.
    pub value: Vec<u8>,
}

/// The partition columns in the names of the nearest ancestors of `file`, outermost first.
pub(super) fn parse_partitions(file: &Path) -> Vec<HivePartition> {
    let mut partitions = Vec::from_iter(file.ancestors().skip(1).map_while(parse_partition_name));
    partitions.reverse();
    partitions
}

pub(super) fn parse_partition_name(directory: &Path) -> Option<HivePartition> {
    let text = directory.file_name()?.as_bytes();
    let equals_index = text.iter().position(|&byte| byte == b'=').filter(|&index| index > 0)?;
    let value = Some(&text[equals_index + 1..]).filter(|value| !NULL_PARTITIONS.contains(value));
    Some(HivePartition {
        name: percent_decode(&text[..equals_index]).collect(),
        value: percent_decode(value.unwrap_or_default()).collect(),
    })
}
