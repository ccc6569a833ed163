//! Keeps accepted replies, so that the same request is never paid for twice.

pub(super) mod entry;
mod folder;
mod hash;
mod nearest;
pub(crate) mod options;
mod queue;
pub(super) mod replay;
mod request;
pub(crate) mod storage;
pub(super) mod store_use;
