//! Keeps accepted replies, so that the same request is never paid for twice.

pub(super) mod entry;
mod flight;
mod folder;
mod hash;
mod nearest;
pub(crate) mod options;
pub(super) mod replay;
mod request;
pub(crate) mod storage;
pub(super) mod visit;
