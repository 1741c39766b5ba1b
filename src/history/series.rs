//! Finding the series that a path continues, however the path is spelled.
//!
//! Paths are resolved when they are compared, never when they are stored, so a symbolic link that
//! points to another file each night stays one series.

use std::path::{self, Component, Path};

/// A named series of a history, as of its last line.
pub(super) struct Series {
    pub source: String,
    /// The absolute path that the line's run was given. Release 0.2 stored none.
    pub source_path: Option<String>,
}

impl Series {
    /// Whether its source is another spelling of `path`.
    pub fn matches_path(&self, path: &Path, history_path: &Path) -> bool {
        let source = Path::new(&self.source);
        if get_components(source).eq(get_components(path)) {
            return true;
        }
        let Ok(target) = path.canonicalize() else { return false };
        if let Some(Ok(known)) = self.source_path.as_ref().map(std::fs::canonicalize) {
            return known == target;
        }
        // The earlier run's working directory is unknown, or has moved.
        let directories = [Some(Path::new("")), history_path.parent()].into_iter().flatten();
        directories
            .flat_map(|directory| directory.join(source).canonicalize())
            .any(|known| known == target)
    }
}

fn get_components(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|&component| component != Component::CurDir)
}

/// The absolute form of `source`, with links unresolved, if it is the path of something.
pub(super) fn get_source_path(source: &str) -> Option<String> {
    let path = path::absolute(source).ok().filter(|path| path.exists())?;
    path.into_os_string().into_string().ok()
}
