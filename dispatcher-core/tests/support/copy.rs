//! Copies of journals.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use walkdir::WalkDir;

/// A copy of an idle journal that is open is what a kill would leave of it.
pub fn copy_of(folder: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in WalkDir::new(folder).min_depth(1) {
        let from = entry.unwrap().into_path();
        let to = copy.path().join(from.strip_prefix(folder).unwrap());
        if from.is_dir() {
            fs::create_dir(to).unwrap();
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    copy
}
