//! From a model's text to a valid value. Nothing here does I/O or reads a clock.
//!
//! One engine serves whole replies and streams: `surroundings` finds the object, `parser` checks it
//! against a `plan` while it fills a `tree`, and `reader` hands that to serde.

mod build_error;
mod changes;
#[cfg(feature = "__client")]
mod comparison;
mod cursor;
mod cut_numbers;
mod decoder;
mod distinct;
mod effort;
mod engine;
mod error;
mod exact;
mod json_text;
mod lowering;
mod options;
mod parser;
mod partial;
mod plan;
mod reader;
mod repair;
#[cfg(feature = "__client")]
mod rows;
mod spans;
mod surroundings;
mod tied;
mod tree;
mod untyped;
mod written;

pub use build_error::{BuildError, read_with, same_variant, verdict};
pub use changes::Change;
pub use cursor::Cursor;
pub use decoder::{Decoded, Decoder, parse, parse_with};
pub use distinct::{ByEquality, ByNothing, ByOrder, Distinct};
pub use error::{DecodeError, DecodeErrorKind, Violation};
pub use options::DecodeOptions;
pub use partial::{CitedFields, HasFields, HasItems, HasText, Partial};
pub use reader::Reader;
pub use repair::{Repair, RepairKind};
pub use spans::SourceSpan;

#[cfg(feature = "__client")]
pub(crate) use {
    comparison::changes, cut_numbers::LongNumbers, decoder::UntypedDecoder, lowering::as_reply,
    rows::FaultyRows,
};
