//! The journal's folder: recognising one, and making one so that a kill at any point is harmless.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::owner::{self, Ownership};
use super::{checkpoint, damaged, if_present};
use crate::journal::Kind;

/// The version of the format, which any change that an older reader would misread must raise.
const VERSION: u32 = 1;

/// Says what the folder is.
const MARKER: &str = "job-dispatcher.format";
/// The marker's name until the journal is whole.
const DRAFT_MARKER: &str = "job-dispatcher.format.new";
pub(super) const DATABASE: &str = "store";

/// A journal's folder that this process owns.
pub(super) struct Folder {
    path: PathBuf,
    is_new: bool,
    _ownership: Ownership,
}

impl Folder {
    /// Takes the folder at `path`, or refuses it untouched.
    pub fn claim(path: &Path, kind: Kind) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        if path.exists() && !path.is_dir() {
            return Err(io::Error::other(
                "that is a file, and a journal is a folder: choose another path",
            ));
        }
        let missing: Vec<_> = path.ancestors().take_while(|p| !p.exists()).collect();
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&path)?;
        for parent in missing.iter().filter_map(|made| made.parent()) {
            File::open(parent)?.sync_all()?;
        }

        is_new(&path, kind)?;
        let ownership = Ownership::take(&path)?;
        let folder = Self {
            // Asked again, because another owner may have come and gone meanwhile.
            is_new: is_new(&path, kind)?,
            path,
            _ownership: ownership,
        };
        if fs::metadata(&folder.path)?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&folder.path, Permissions::from_mode(0o700))?;
        }
        if folder.is_new {
            let marker = format!("job-dispatcher journal\nformat {VERSION}\n{}\n", name(kind));
            folder.write(DRAFT_MARKER, &marker)?;
            folder.sync()?;
            if_present(fs::remove_dir_all(folder.path.join(DATABASE)))?;
        } else if !folder.path.join(DATABASE).join("version").exists() {
            // fjall would start an empty database.
            return Err(damaged("its database is missing"));
        }
        Ok(folder)
    }

    /// Marks a new journal as whole.
    pub fn finish_making(&self) -> io::Result<()> {
        if self.is_new {
            self.rename(DRAFT_MARKER, MARKER)?;
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let mut file = open_private(&self.path.join(name))?;
        file.set_len(0)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path.join(from), self.path.join(to))?;
        self.sync()
    }

    pub fn sync(&self) -> io::Result<()> {
        File::open(&self.path)?.sync_all()
    }
}

/// Opens a file to read and write, or makes one that only this user can read.
pub(super) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    options.mode(0o600).open(path)
}

fn name(kind: Kind) -> &'static str {
    match kind {
        Kind::Dispatcher => "dispatcher",
        Kind::Pool => "pool",
    }
}

/// Whether a journal is yet to be made in `path`. Refuses anything but that or one of `kind`.
fn is_new(path: &Path, kind: Kind) -> io::Result<bool> {
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
    let names = names.collect::<io::Result<Vec<_>>>()?;
    if let Some(file) = if_present(File::open(path.join(MARKER)))? {
        let mut marker = Vec::new();
        file.take(256).read_to_end(&mut marker)?;
        return check_marker(&String::from_utf8_lossy(&marker), kind).map(|()| false);
    }
    let leftovers: &[&str] = match names.iter().any(|name| name == DRAFT_MARKER) {
        true => &[owner::FILE, DRAFT_MARKER, DATABASE, checkpoint::FILE],
        false => &[owner::FILE],
    };
    match (names.iter()).find(|&name| !leftovers.iter().any(|ours| name == ours)) {
        None => Ok(true),
        Some(name) => Err(io::Error::other(format!(
            "the folder holds something else, such as {name:?}: choose a new or empty folder"
        ))),
    }
}

fn check_marker(marker: &str, kind: Kind) -> io::Result<()> {
    let parts = marker.strip_prefix("job-dispatcher journal\nformat ");
    let parts = parts.and_then(|rest| rest.split_once('\n'));
    let parts = parts.map(|(version, rest)| (version.parse::<u32>(), rest.trim_end()));
    match parts {
        Some((Ok(VERSION), found)) if found == name(kind) => Ok(()),
        Some((Ok(VERSION), found @ ("dispatcher" | "pool"))) => Err(io::Error::other(format!(
            "it is a {found}'s journal, not a {}'s: give each its own folder",
            name(kind)
        ))),
        Some((Ok(version), _)) if version > VERSION => Err(io::Error::other(format!(
            "it has the newer format {version}, and this version reads format {VERSION}: upgrade \
             job-dispatcher"
        ))),
        _ => Err(damaged(format_args!("{MARKER} is unreadable"))),
    }
}
