//! From a model's text to a valid value. Nothing here does I/O or reads a clock.
//!
//! One engine serves whole replies and streams: `surroundings` finds the object, `parser` checks it
//! against a `plan` while it fills a `tree`, and `reader` hands that to serde.

mod changes;
mod decoder;
mod engine;
mod error;
mod exact;
mod options;
mod parser;
mod partial;
mod plan;
mod reader;
mod repair;
mod surroundings;
mod tree;

pub use changes::Change;
pub use decoder::{Decoded, Decoder, parse, parse_with};
pub use error::{DecodeError, DecodeErrorKind, Violation};
pub use options::DecodeOptions;
pub use partial::{HasFields, HasItems, HasText, Partial};
pub use reader::{Reader, read_with, verdict};
pub use repair::{Repair, RepairKind};
pub use tree::Cursor;

#[cfg(feature = "client")]
pub(crate) use {changes::changes, decoder::UntypedDecoder, error::printable};
