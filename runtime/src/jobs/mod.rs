//! Jobs of many calls. They go through the client's own attempts and reports, and know nothing of HTTP.

pub(crate) mod bulk;
pub(crate) mod document;
pub(crate) mod evaluate;
pub(crate) mod pacing;
pub(crate) mod smoke;
