//! One call as a state machine. Nothing here opens a socket, reads a clock or knows a vendor.
//!
//! A [`machine::Call`] is told what happened and when, and says what it wants done next. Each
//! request is an attempt, whose [`piece`]s add up in a [`transcript`]. After a [`failure`], the
//! [`planner`] chooses the next [`route`]. During a silence, [`timing`] says when a rival starts.
//! [`memory`] carries what one call has learnt over to the next.

pub(crate) mod adaptation;
pub(crate) mod error;
pub(crate) mod failure;
pub(crate) mod history;
pub(crate) mod kind;
pub(crate) mod machine;
pub(crate) mod memory;
mod open_attempt;
pub(crate) mod piece;
mod planner;
mod record;
pub(crate) mod redact;
mod repetition;
pub(crate) mod report;
pub(crate) mod route;
pub(crate) mod row_retry;
pub(crate) mod setup;
pub(crate) mod signal;
mod stream_view;
pub(crate) mod timing;
mod transcript;
