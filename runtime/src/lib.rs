#![doc = include_str!("lib.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs)]

#[cfg(feature = "__client")]
mod api;
#[cfg(feature = "__client")]
mod call;
#[cfg(feature = "__client")]
mod client;
mod decode;
#[cfg(feature = "__client")]
mod jobs;
mod schema;
#[cfg(all(test, feature = "client"))]
mod simulation;
mod source;
#[cfg(feature = "testing")]
pub mod testing;

pub use decode::{
    Change, DecodeError, DecodeErrorKind, DecodeOptions, Decoded, Decoder, parse, parse_with,
};
pub use decode::{
    CitedFields, HasFields, HasItems, HasText, Partial, Repair, RepairKind, SourceSpan, Violation,
};
pub use schema::{
    Choices, ChoicesError, Cited, Label, OutputSchema, SchemaError, SchemaField, SchemaProblem,
    StructuredOutput, Target,
};

#[cfg(feature = "__client")]
pub use client::backend;
#[cfg(feature = "blocking")]
pub use client::blocking;
#[cfg(feature = "__client")]
pub use {
    api::choice::Api,
    api::openrouter::catalogue::{Endpoint, Generation},
    api::openrouter::routing::{Percentile, Price, Quantization, Routing, Sort},
    api::options::{Effort, Mode, PdfEngine, Reasoning},
    call::report::{Attempt, Extracted, Outcome, Report, Stored, Usage},
    call::{error::Error, kind::ErrorKind, signal::Restart},
    client::conversation::Turn,
    client::store::options::Store,
    client::store::storage::{Storage, StorageError},
    client::stream::events::{Event, ExtractStream},
    client::stream::snapshots::Snapshot,
    client::{attachment::Attachment, input::Input},
    client::{builder::ClientBuilder, extract::Extract, handle::Client, objection::Objection},
    jobs::bulk::{job::Job, options::Bulk, run::BulkRun},
    jobs::document::findings::{Located, PieceReport, Progress, Reading, RejectedRow, Unread},
    jobs::document::{options::ExtractAll, run::DocumentRun},
    jobs::evaluate::options::{Evaluation, EvaluationProgress},
    jobs::evaluate::report::{EvaluationReport, ExampleResult, ModelResult, ProviderResult},
    jobs::evaluate::scoring::{Mismatch, Score},
    jobs::evaluate::summary::{Cost, Summary},
    jobs::evaluate::{comparison::Comparison, lead::Lead},
    jobs::pacing::totals::Totals,
    jobs::smoke::options::SmokeTest,
    jobs::smoke::report::{EndpointResult, Enforcement, SmokeReport, Tally, Verdict},
};

/// Gives a struct or an enum a strict schema, and refuses to compile what its targets refuse.
///
/// Doc comments become the descriptions, and every field needs one. serde's attributes are
/// followed. It works above or below `#[derive(Deserialize)]`.
///
/// ```
/// use strictly::{StructuredOutput, structured_output};
///
/// /// A customer's opinion.
/// #[structured_output(targets(openai, gemini))]
/// #[derive(serde::Deserialize)]
/// struct Review {
///     /// Stars given.
///     #[strictly(minimum = 1, maximum = 5)]
///     stars: u8,
/// }
///
/// assert!(Review::SCHEMA.contains(r#""minimum":1,"maximum":5"#));
/// ```
///
/// | `#[strictly(..)]` | Meaning |
/// |---|---|
/// | `minimum`, `maximum`, `exclusive_minimum`, `exclusive_maximum`, `multiple_of`, `min_length`, `max_length`, `pattern`, `format`, `min_items`, `max_items`, `unique_items` | Sent as a keyword and enforced on the reply. A compile error if a target refuses it |
/// | `check(maximum = 5, ..)` | Stated in the description and enforced on the reply |
/// | `verbatim` | The string or number must be in the source. For a value that is derived from it, see [`Cited`] |
/// | `targets(openai, anthropic, gemini, open_weights)` | The strict modes to check against; all four by default |
/// | `description = ".."`, `example = ..` | In place of the doc comment; added to it |
/// | `validate = path` | A `fn(&T) -> Result<(), impl Display>` that checks a field or a type |
/// | `skip` | Keeps a variant, or a field that serde can default, from the model |
/// | `schema_of = Type` | For `serde(with)` and foreign types |
/// | `schema_of_own_types` | Gives each field that has `serde(with)` the schema of its own type |
/// | `entries` | A map travels as a list of keys and values |
/// | `choices = "name"` | Labels given at run time, with [`Choices`] |
/// | `options_as_lists` | `Option`s travel as lists, and use none of Anthropic's 16 unions |
/// | `shared` | The type is defined once, in `$defs` |
/// | `recursive` | Closes a cycle between types |
/// | `allow(rule)` | Waives a rule that a provider has lifted |
/// | `crate = path` | For a renamed dependency |
pub use strictly_macros::structured_output;

/// The same as [`macro@structured_output`], as a derive. Targets go in `#[strictly(targets(..))]`.
pub use strictly_macros::StructuredOutput;

/// What generated code refers to. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::marker::PhantomData;
    pub use std::option::Option::{self, None, Some};
    pub use std::primitive::{bool, str};
    pub use std::result::Result::Ok;

    pub use serde::de::DeserializeOwned;

    pub use crate::decode::{ByEquality, ByNothing, ByOrder, Distinct};
    pub use crate::decode::{Cursor, HasFields, Partial, read_with, same_variant, verdict};
    pub use crate::schema::{
        Bound, Deferred, Entries, Field, FieldAttributes, Format, Kind, Labels, Message, Named,
        Noted, Object, Requirement, Shape, Skippable, StructuredOutput, Tagging, Targets, Union,
    };
    pub use crate::schema::{
        capacity, flatten_problem, rendered, requirement_problem, root_problem, type_problem,
        untagged_problem, wide_integer_problem,
    };
}
