//! The public client, and the driver that runs a call on tokio and reqwest.
//!
//! The driver moves bytes and keeps the time. What to send is decided in `call`, and how in `api`.

pub(crate) mod attachment;
pub mod backend;
#[cfg(feature = "blocking")]
pub mod blocking;
pub(crate) mod builder;
mod catalogue;
mod checks;
mod clock;
pub(crate) mod conversation;
mod driver;
mod example;
mod exchange;
mod explain;
pub(crate) mod extract;
mod fallback;
mod feed;
pub(crate) mod handle;
mod http;
pub(crate) mod input;
pub(crate) mod key;
mod lookups;
pub(crate) mod objection;
pub(crate) mod options;
pub(crate) mod pacer;
mod prepared;
mod question;
mod server;
mod session;
pub(crate) mod settings;
mod shared;
pub(crate) mod store;
pub(crate) mod stream;
mod telemetry;
mod vision;
