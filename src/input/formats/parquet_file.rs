//! Recognizing and opening a Parquet file, with or without the cargo feature `parquet`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::table::InputTable;
use crate::error::Result;

pub(in crate::input) fn is_parquet(path: &Path) -> bool {
    let mut signature = [0; 5];
    // A page header or the footer follows "PAR1". Both start with 0x15, which text does not
    // contain.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
        && signature == *b"PAR1\x15"
}

pub(super) fn open_parquet(path: &Path) -> Result<InputTable> {
    #[cfg(feature = "parquet")]
    return super::parquet::open_table(path);
    #[cfg(not(feature = "parquet"))]
    return Err(crate::error::Error::new_parquet_disabled("read", path));
}
