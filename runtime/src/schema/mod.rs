//! What a type looks like to a model. Nothing here does I/O or reads a clock.

mod arena;
mod choices;
mod cited;
mod class;
mod constant;
#[cfg(feature = "__client")]
mod corrections;
mod definitions;
mod error;
mod field_list;
mod fields;
mod fit;
mod foreign;
mod format;
mod import;
mod limits;
mod made;
mod message;
mod output;
mod printable;
mod render;
#[expect(missing_docs, reason = "public only for generated code")]
mod shape;
mod sketch;
mod standard;
mod totals;
mod traversal;

pub use choices::{Choices, ChoicesError, Label};
pub use cited::Cited;
pub use class::Class;
pub use error::{SchemaError, SchemaProblem};
pub use fields::SchemaField;
pub use fit::{flatten_problem, requirement_problem, untagged_problem, wide_integer_problem};
pub use limits::{root_problem, type_problem};
pub use message::Message;
pub use output::OutputSchema;
pub use render::{capacity, rendered};
pub use shape::*;
pub use standard::{Entries, Skippable};
pub use strictly_rules::{Format, Target, Targets};

pub(crate) use arena::{Arena, Handle, Purpose};
pub(crate) use choices::choice_names;
#[cfg(feature = "__client")]
pub(crate) use corrections::corrections;
pub(crate) use fit::reads_key;
pub(crate) use format::Accepts;
pub(crate) use printable::printable;
pub(crate) use sketch::Check;
pub(crate) use totals::Totals;

use serde::de::DeserializeOwned;

/// A type that a model can be asked for.
///
/// Implement it with [`#[structured_output]`](macro@crate::structured_output) or the
/// [derive](macro@crate::StructuredOutput), never by hand.
///
/// ```
/// use strictly::{StructuredOutput, structured_output};
///
/// #[structured_output]
/// #[derive(serde::Deserialize)]
/// struct Parcel {
///     /// Weight in grams.
///     grams: u32,
/// }
///
/// assert!(Parcel::SCHEMA.contains(r#""grams":{"description":"Weight in grams.","type":"integer"}"#));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no schema, so a model cannot be asked for it",
    label = "no schema for this type",
    note = "if the type is yours, put `#[structured_output]` on it",
    note = "if it is from chrono, jiff, time, uuid, url or rust_decimal, turn on strictly's feature of that name",
    note = "OpenAI and Anthropic refuse maps: put `#[strictly(entries)]` on the field to send keys and values",
    note = "for a map as the whole reply, ask for a newtype: `struct Entries(#[strictly(entries)] HashMap<K, V>);`",
    note = "they also refuse tuples and `serde_json::Value`: use a struct, or JSON text in a `String`",
    note = "for any other type, name one that reads the same JSON, on the field: `#[strictly(schema_of = Type)]`"
)]
pub trait StructuredOutput: DeserializeOwned {
    #[doc(hidden)]
    const SHAPE: &'static Shape;

    /// Two values are equal only if their JSON reads as the same string or integer.
    #[doc(hidden)]
    const IS_COMPARED_AS_WRITTEN: bool = false;

    /// The JSON Schema as it is sent, when this type is the whole reply.
    const SCHEMA: &'static str = render::generic_schema::<Self>();
}

/// Runs the whole-schema checks of a root type in `cargo check`.
///
/// A type with `#[structured_output]` is checked where it is defined. A generic instance, or a
/// root such as `Vec<Row>`, is otherwise checked only when `cargo build` reaches its first use.
///
/// ```
/// strictly::assert_portable!(Vec<Option<String>>);
/// ```
#[macro_export]
macro_rules! assert_portable {
    ($($root:ty),+ $(,)?) => {$(
        const _: () = if let ::core::option::Option::Some(problem) =
            $crate::__private::root_problem(<$root as $crate::StructuredOutput>::SHAPE)
        {
            ::core::panic!("{}", problem.as_str())
        };
    )+};
}
