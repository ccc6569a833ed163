//! The place in which a store keeps its entries.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

/// Why a [`Storage`] could not read or write. Its message goes in the call's report.
pub type StorageError = Box<dyn std::error::Error + Send + Sync>;

/// A place for a [`Store`](crate::Store)'s entries, such as a table in the database that your workers share.
///
/// A key is 64 hexadecimal digits, and an entry is JSON text. Entries hold your users' documents.
pub trait Storage: Send + Sync + 'static {
    /// Gives the entry that was last put under `key`, if there is one. An error counts as a miss,
    /// and is listed in the call's report.
    fn get(&self, key: &str) -> impl Future<Output = Result<Option<String>, StorageError>> + Send;

    /// Keeps `entry` under `key`, in place of any earlier one. An error does not fail the call, and
    /// is listed in its report.
    fn put(&self, key: &str, entry: &str) -> impl Future<Output = Result<(), StorageError>> + Send;
}

/// A [`Storage`] with boxed futures, so that a store need not name its type.
pub(super) trait DynStorage: Send + Sync {
    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, StorageError>>;
    fn write<'a>(&'a self, key: &'a str, entry: &'a str)
    -> BoxFuture<'a, Result<(), StorageError>>;
}

impl<S: Storage> DynStorage for S {
    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, StorageError>> {
        self.get(key).boxed()
    }

    fn write<'a>(
        &'a self,
        key: &'a str,
        entry: &'a str,
    ) -> BoxFuture<'a, Result<(), StorageError>> {
        self.put(key, entry).boxed()
    }
}
