//! The store.

mod entries;
mod hits;
mod sharing;

use std::path::{Path, PathBuf};

use strictly::testing::{FakeRouter, Reply};
use strictly::{Client, Store};
use tempfile::TempDir;

fn stored(replies: impl IntoIterator<Item = Reply>) -> (FakeRouter, TempDir, Client) {
    let (router, folder) = (FakeRouter::replying(replies), TempDir::new().unwrap());
    let client = router
        .builder()
        .store(Store::open(&folder).unwrap())
        .build()
        .unwrap();
    (router, folder, client)
}

fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect()
}
