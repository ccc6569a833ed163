//! Asks several models for the values of labelled examples, and scores what they say.
//!
//! `leaves` reads a label or an answer into a tree, with `layout` to say what the schema means by each
//! part. `scoring` compares two such trees, and `run` makes the calls and fills the `report`.

mod assignment;
pub(crate) mod comparison;
mod display;
mod labels;
mod layout;
pub(crate) mod lead;
mod leaves;
mod number;
pub(crate) mod options;
mod pairing;
pub(crate) mod report;
mod run;
pub(crate) mod scoring;
pub(crate) mod summary;
