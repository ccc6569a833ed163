//! Many inputs, at a bounded rate and cost. Nothing is stored.

pub(crate) mod job;
pub(crate) mod options;
pub(crate) mod run;
