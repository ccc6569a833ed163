//! Finds out whether a model's providers honour a schema, before it matters.

mod display;
pub(crate) mod options;
pub(crate) mod report;
mod sampler;
