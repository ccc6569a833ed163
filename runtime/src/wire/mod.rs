//! OpenRouter's requests and replies as plain data. Nothing here does I/O or reads a clock.
//!
//! What we send is exact, and what we read is tolerant: an envelope must not hide a result.

mod field_list;
mod output;

pub use output::OutputSchema;

#[cfg(feature = "client")]
pub(crate) mod api_error;
#[cfg(feature = "client")]
pub(crate) mod catalogue;
#[cfg(feature = "client")]
pub(crate) mod envelope;
#[cfg(feature = "client")]
pub(crate) mod message;
#[cfg(feature = "client")]
pub(crate) mod options;
#[cfg(feature = "client")]
pub(crate) mod prompt;
#[cfg(feature = "client")]
pub(crate) mod request;
#[cfg(feature = "client")]
pub(crate) mod routing;
