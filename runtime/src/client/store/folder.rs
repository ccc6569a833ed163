//! Entries as files in a folder.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::task::spawn_blocking;

use super::storage::{Storage, StorageError};
use crate::call::error::Error;

#[derive(Clone)]
pub(super) struct Folder {
    /// It is absolute, so that the store does not move with the working directory.
    pub path: Arc<Path>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        match builder
            .recursive(true)
            .create(path)
            .and_then(|()| path.canonicalize())
        {
            Ok(path) => Ok(Self { path: path.into() }),
            Err(error) => Err(Error::invalid_options(format!(
                "{path:?} cannot be the folder of a store: {error}"
            ))
            .with_source(Some(Arc::new(error)))),
        }
    }

    fn file(&self, key: &str) -> PathBuf {
        self.path.join(format!("{key}.json"))
    }
}

impl Storage for Folder {
    async fn get(&self, key: &str) -> Result<Option<String>, StorageError> {
        match tokio::fs::read_to_string(self.file(key)).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            entry => Ok(Some(entry?)),
        }
    }

    async fn put(&self, key: &str, entry: &str) -> Result<(), StorageError> {
        let file = self.file(key);
        let entry = entry.to_owned();
        // The random part keeps two processes that write the same entry apart.
        let draft = self
            .path
            .join(format!(".{key}.{:016x}.tmp", fastrand::u64(..)));
        // One task does it all, so that a call which is dropped meanwhile still leaves its entry.
        Ok(spawn_blocking(move || replace(&file, &draft, &entry)).await??)
    }
}

/// A reader sees the old entry or the new one, and never a part of either.
fn replace(file: &Path, draft: &Path, entry: &str) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options
        .write(true)
        .create_new(true)
        .open(draft)?
        .write_all(entry.as_bytes());
    // The first error is the one to report, whether or not the draft can be removed.
    written
        .and_then(|()| std::fs::rename(draft, file))
        .inspect_err(|_| drop(std::fs::remove_file(draft)))
}
