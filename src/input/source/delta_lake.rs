//! Table formats whose directories also contain files of deleted or replaced rows.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufReader;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::listing::list_sorted_entries;
use super::partition::parse_partition_name;
use crate::error::{Error, Result};

const DELTA_LOG: &str = "_delta_log";
/// Delta Lake protocol features that do not change how a data file is read. A table may also enable
/// deletion vectors and column mapping, if it does not use them.
const SUPPORTED_FEATURES: [&str; 8] = [
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantShredding",
    "variantType",
];

/// Returns the files with the current rows of the table or table partition at `directory`, or
/// `None` for an ordinary directory.
pub(in crate::input) fn list_live_files(directory: &Path) -> Result<Option<Vec<PathBuf>>> {
    let canonical =
        directory.canonicalize().map_err(|error| Error::new_io("open", directory, error))?;
    let root = canonical
        .ancestors()
        .find(|ancestor| parse_partition_name(ancestor).is_none())
        .unwrap_or(&canonical);
    // A table's root directory may be named like a partition.
    let root = if canonical.join(DELTA_LOG).is_dir() { &canonical } else { root };
    if root.join(DELTA_LOG).is_dir() {
        let partition = canonical.strip_prefix(root).unwrap_or(Path::new(""));
        let files = replay_delta_log(&root.join(DELTA_LOG), directory)?;
        let relative_paths = files.iter().filter_map(|file| file.strip_prefix(partition).ok());
        return Ok(Some(relative_paths.map(|file| directory.join(file)).collect()));
    }
    let data_parent = root.parent().filter(|_| root.ends_with("data"));
    if is_iceberg(root) || data_parent.is_some_and(is_iceberg) {
        return Err(create_unsupported_error(
            directory,
            "an Iceberg table, whose files include deleted rows",
        ));
    }
    if root.join(".hoodie").is_dir() {
        return Err(create_unsupported_error(
            directory,
            "a Hudi table, whose files include replaced rows",
        ));
    }
    Ok(None)
}

fn create_unsupported_error(directory: &Path, description: &str) -> Error {
    let message =
        format!("it is {description}. Export its current rows as Parquet or CSV, and give those");
    Error::new_input(&directory.display().to_string(), None, message)
}

fn is_iceberg(directory: &Path) -> bool {
    let entries = list_sorted_entries(&directory.join("metadata")).unwrap_or_default();
    entries.iter().any(|entry| entry.to_string_lossy().contains(".metadata.json"))
}

/// One line of a commit in Delta Lake's log, with only what decides which rows are live.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeltaAction {
    add: Option<DeltaDataFile>,
    remove: Option<DeltaDataFile>,
    protocol: Option<DeltaProtocol>,
    meta_data: Option<DeltaMetadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeltaDataFile {
    path: String,
    deletion_vector: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeltaProtocol {
    reader_features: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct DeltaMetadata {
    configuration: Option<BTreeMap<String, Option<String>>>,
}

/// The live files, relative to the table's root, after every commit in `log`.
fn replay_delta_log(log: &Path, directory: &Path) -> Result<Vec<PathBuf>> {
    let reject = |reason: &str| {
        Err(create_unsupported_error(directory, &format!("a Delta Lake table {reason}")))
    };
    let parse_version =
        |path: &Path| path.file_name()?.to_str()?.strip_suffix(".json")?.parse::<usize>().ok();
    let mut commits = list_sorted_entries(log)?;
    commits.retain(|path| parse_version(path).is_some());
    let is_contiguous =
        commits.iter().enumerate().all(|(index, path)| parse_version(path) == Some(index));
    if commits.is_empty() || !is_contiguous {
        return reject("whose log no longer starts at its first commit");
    }

    let mut live_files = BTreeMap::new();
    let mut maps_columns = false;
    for commit in &commits {
        let actions = read_commit(commit)?;
        // A commit that changes a file's deletion vector both removes and adds it, in any order.
        for removed in actions.iter().filter_map(|action| action.remove.as_ref()) {
            live_files.remove(&decode_path(removed));
        }
        for action in actions {
            live_files.extend(action.add.map(|added| (decode_path(&added), added)));
            if let Some(metadata) = action.meta_data {
                let mode =
                    metadata.configuration.unwrap_or_default().remove("delta.columnMapping.mode");
                maps_columns = mode.flatten().is_some_and(|mode| mode != "none");
            }
            let features = action.protocol.and_then(|protocol| protocol.reader_features);
            let is_unknown = |feature: &&String| {
                !SUPPORTED_FEATURES.contains(&feature.trim_end_matches("-preview"))
            };
            if let Some(feature) = features.iter().flatten().find(is_unknown) {
                return reject(&format!("with the feature {feature}"));
            }
        }
    }

    let is_inside =
        |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
    if maps_columns {
        reject("whose files call its columns by other names")
    } else if live_files.values().any(|file| file.deletion_vector.is_some()) {
        reject("with deletion vectors, so its files include deleted rows")
    } else if live_files.iter().any(|(path, file)| !is_inside(path) || file.path.contains(":/")) {
        reject("with files outside its directory")
    } else {
        Ok(live_files.into_keys().collect())
    }
}

fn read_commit(path: &Path) -> Result<Vec<DeltaAction>> {
    let file = File::open(path).map_err(|error| Error::new_io("open", path, error))?;
    let actions = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter();
    actions.collect::<Result<_, _>>().map_err(|error| {
        let message = format!("this commit of a Delta Lake table is corrupt: {error}");
        Error::new_input(&path.display().to_string(), None, message)
    })
}

/// The log stores paths as URIs.
fn decode_path(file: &DeltaDataFile) -> PathBuf {
    OsStr::from_bytes(&Vec::from_iter(percent_decode_str(&file.path))).into()
}
