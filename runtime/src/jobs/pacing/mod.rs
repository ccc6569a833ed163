//! Decides when each attempt of a job of many calls may be sent.
//!
//! A job makes one [`governor::Governor`], and gives each of its calls a ticket. Everything beneath
//! the governor is free of I/O and takes the time as an argument.

mod budget;
mod disruption;
mod ending;
pub(crate) mod governor;
pub(crate) mod options;
pub(crate) mod policy;
mod queue;
mod schedule;
#[cfg(test)]
mod simulation;
mod throttle;
pub(crate) mod totals;
