//! A closed journal's list of its database's files, with their lengths and checksums.
//!
//! fjall takes damage in its log for a torn last write, and cuts the log off there. The seal finds
//! such damage before fjall has touched anything.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::folder::{DATABASE, Folder};
use super::{damaged, if_present};

const FILE: &str = "seal";
const DRAFT: &str = "seal.new";

pub(super) fn write(folder: &Folder) -> io::Result<()> {
    let mut seal = String::new();
    for entry in WalkDir::new(folder.path().join(DATABASE)).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file()
            && let Ok(name) = entry.path().strip_prefix(folder.path())
        {
            seal += &format!("{} {}\n", fingerprint(folder, name)?, name.display());
        }
    }
    folder.write(DRAFT, &seal)?;
    folder.rename(DRAFT, FILE)
}

/// Refuses a sealed journal whose files have changed. The seal then goes, because they will.
pub(super) fn verify_and_remove(folder: &Folder) -> io::Result<()> {
    let path = folder.path().join(FILE);
    let Some(seal) = if_present(fs::read(&path))? else {
        return Ok(());
    };
    for line in String::from_utf8_lossy(&seal).lines() {
        let (sealed, name) = line.split_once(' ').unwrap_or(("", FILE));
        if if_present(fingerprint(folder, Path::new(name)))?.as_deref() != Some(sealed) {
            return Err(damaged(format_args!("{name:?} is not as it was closed")));
        }
    }
    fs::remove_file(path)?;
    folder.sync()
}

fn fingerprint(folder: &Folder, name: &Path) -> io::Result<String> {
    let file = File::open(folder.path().join(name))?;
    // Large results would make every open and close slow, and fjall checks each as it is read.
    if name
        .parent()
        .is_some_and(|parent| parent.ends_with("blobs"))
    {
        return Ok(file.metadata()?.len().to_string());
    }
    let mut hasher = Xxh3::new();
    let length = io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut hasher)?;
    Ok(format!("{length}:{:016x}", hasher.digest()))
}
