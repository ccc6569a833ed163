//! The three ways to watch a call while it runs.

pub(crate) mod events;
mod items;
pub(crate) mod snapshots;
