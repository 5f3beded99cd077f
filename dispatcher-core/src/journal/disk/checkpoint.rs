//! How far a journal has been synced, noted outside its database.
//!
//! A killed owner leaves no seal. Each synced commit stores its number in the database, and this
//! file follows one behind. A database with a lower number than the file has lost more than a torn
//! last write. The file itself is never synced: it may lag, and if it is unreadable it proves
//! nothing.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use super::damaged;
use super::folder::{Folder, open_private};

pub(super) const FILE: &str = "checkpoint";

pub(super) struct Checkpoint {
    file: File,
    last_synced: u64,
}

impl Checkpoint {
    /// Refuses a database whose last synced commit, `found`, is older than it should be.
    pub fn open(folder: &Folder, found: u64) -> io::Result<Self> {
        let file = open_private(&folder.path().join(FILE))?;
        let mut bytes = Vec::new();
        (&file).take(16).read_to_end(&mut bytes)?;
        if let Some(&number) = bytes.first_chunk()
            && let noted = u64::from_be_bytes(number)
            && bytes == encode(noted)
            && found < noted
        {
            return Err(damaged("writes that were synced are missing"));
        }
        Ok(Self {
            file,
            last_synced: found,
        })
    }

    /// The number for the next synced commit.
    pub fn next(&self) -> u64 {
        self.last_synced + 1
    }

    /// Notes that this commit is on disk.
    pub fn advance(&mut self) -> io::Result<()> {
        self.last_synced += 1;
        self.file.write_all_at(&encode(self.last_synced - 1), 0)
    }
}

/// The number, then its complement as a check.
fn encode(number: u64) -> [u8; 16] {
    (u128::from(number) << 64 | u128::from(!number)).to_be_bytes()
}
