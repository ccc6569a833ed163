//! A store, and how it is used.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::folder::Folder;
use super::storage::{DynStorage, Storage};
use crate::call::error::Error;

/// Accepted replies, each kept under a hash of what was asked. Give it to a client or a request with `store`.
///
/// A request that has an entry sends nothing and costs nothing. Its reply is validated again, like a fresh one.
/// Clones share the entries.
///
/// ```no_run
/// use strictly::{Client, Store};
///
/// let client = Client::builder("openai/gpt-4o").store(Store::open("replies")?).build()?;
/// # Ok::<(), strictly::Error>(())
/// ```
#[derive(Clone)]
pub struct Store {
    pub(super) storage: Arc<dyn DynStorage>,
    pub(super) folder: Option<Folder>,
    pub(super) mode: StoreMode,
    pub(super) ignores_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StoreMode {
    ReadAndWrite,
    ReplayOnly,
    Refresh,
}

impl Store {
    /// Opens a store that keeps each entry as a JSON file in `folder`, and makes the folder if it
    /// does not exist. On Unix, only you can read the files. Several processes may share the
    /// folder.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made, or is not a folder.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = Folder::open(folder.as_ref())?;
        Ok(Self {
            folder: Some(folder.clone()),
            ..Self::new(folder)
        })
    }

    /// Makes a store that keeps its entries in a place of your own, such as a database.
    pub fn new(storage: impl Storage) -> Self {
        Self {
            storage: Arc::new(storage),
            folder: None,
            mode: StoreMode::ReadAndWrite,
            ignores_address: false,
        }
    }

    /// Never sends a request, and so needs no key. It is for tests. A request without an entry fails with
    /// [`NotStored`](crate::ErrorKind::NotStored), which says how it differs from the nearest entry in a folder.
    #[must_use]
    pub fn replay_only(self) -> Self {
        Self {
            mode: StoreMode::ReplayOnly,
            ..self
        }
    }

    /// Sends every request, and replaces its entry if the call succeeds.
    #[must_use]
    pub fn refresh(self) -> Self {
        Self {
            mode: StoreMode::Refresh,
            ..self
        }
    }

    /// Leaves the server's address out of the hash. It is for a fake or a local server whose port changes.
    /// The model's name is then all that tells two servers apart.
    #[must_use]
    pub fn any_address(self) -> Self {
        Self {
            ignores_address: true,
            ..self
        }
    }

    pub(crate) fn is_replay_only(&self) -> bool {
        self.mode == StoreMode::ReplayOnly
    }

    /// Whether both have the same entries, and use them in the same way.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.identity() == other.identity()
            && self.mode == other.mode
            && self.ignores_address == other.ignores_address
    }

    /// The same for all stores in this process that have the same entries.
    pub(super) fn identity(&self) -> String {
        match &self.folder {
            Some(folder) => format!("{:?}", folder.path),
            // Clones of a store share the storage, so its address stands for it.
            None => format!("{:p}", Arc::as_ptr(&self.storage).cast::<()>()),
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = self.folder.as_ref().map(|folder| &folder.path);
        f.debug_struct("Store")
            .field("folder", &folder)
            .field("mode", &self.mode)
            .finish_non_exhaustive()
    }
}
