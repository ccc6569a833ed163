//! From a model's text to a valid value. Nothing here does I/O or reads a clock.
//!
//! A reply enters through `decoder`, whole or in pieces, and the same `engine` reads it either way.
//! The engine first has `surroundings` pass over reasoning, a lead-in and a fence, to find where
//! the object begins. `parser` then reads the object, checks each value against the type's `plan`,
//! and stores it in a `tree`. When the reply ends, `surroundings` judges the text after the object,
//! and the engine gives its verdict. If the reply is valid, `reader` hands the tree to serde, which
//! builds the user's value.
//!
//! While a reply is still arriving, `partial` shows the tree through a `cursor`. After a reply has
//! failed, `rows` and `comparison` help the client to ask again and to report what changed.

mod build_error;
mod changes;
#[cfg(feature = "__client")]
mod comparison;
mod cursor;
mod cut_numbers;
mod decoder;
mod distinct;
#[cfg(feature = "__client")]
mod dropped;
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
    comparison::changes, cut_numbers::LongNumbers, decoder::UntypedDecoder, dropped::dropped_rows,
    lowering::as_reply, rows::FaultyRows,
};
