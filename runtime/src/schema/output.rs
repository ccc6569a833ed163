//! The parts of a request that describe the answer.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Choices, ChoicesError, Kind, Shape, StructuredOutput};

/// A type's schema in the forms that a chat request takes, for your own HTTP stack or agent loop.
///
/// Decode the answer, or the tool call's arguments, with [`parse`](crate::parse).
///
/// Serialise these parts straight into the body. A `serde_json::Value` sorts keys unless its feature
/// `preserve_order` is on, and models answer in the order of the schema.
///
/// ```
/// #[strictly::structured_output]
/// #[derive(serde::Deserialize)]
/// struct Parcel {
///     /// Weight in grams.
///     grams: u32,
/// }
///
/// let format = serde_json::to_string(&strictly::OutputSchema::of::<Parcel>().response_format())?;
/// assert!(format.starts_with(r#"{"type":"json_schema","json_schema":{"name":"Parcel","strict":true"#));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OutputSchema {
    name: &'static str,
    schema: Cow<'static, str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    JsonSchema { json_schema: Format<'a> },
    Function { function: Function<'a> },
}

#[derive(Serialize)]
struct Format<'a> {
    name: &'a str,
    strict: bool,
    schema: &'a RawValue,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    strict: bool,
    parameters: &'a RawValue,
}

impl OutputSchema {
    /// The schema of a type that needs no [`Choices`].
    pub fn of<T: StructuredOutput>() -> Self {
        Self { name: name(T::SHAPE), schema: T::SCHEMA.into() }
    }

    /// The schema with labels that are known only at run time.
    ///
    /// # Errors
    ///
    /// If a list that `T` names is missing, or too long for one of its targets.
    pub fn with_choices<T: StructuredOutput>(choices: &Choices) -> Result<Self, ChoicesError> {
        Self::new(T::SHAPE, T::SCHEMA, choices)
    }

    pub(crate) fn new(shape: &'static Shape, fixed: &'static str, choices: &Choices) -> Result<Self, ChoicesError> {
        Ok(Self { name: name(shape), schema: choices.schema(shape, fixed)? })
    }

    /// The schema of a shape that was made at run time. `None` if a target would refuse it.
    #[cfg(feature = "__client")]
    pub(crate) fn rendered(shape: &'static Shape, root: &'static Shape, choices: &Choices) -> Option<Self> {
        Some(Self { name: name(root), schema: choices.render(shape).ok()?.into() })
    }

    /// The type's name, in the letters that providers accept.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The JSON Schema.
    pub fn schema(&self) -> &str {
        &self.schema
    }

    /// The value of a request's `response_format`, with `strict` on.
    pub fn response_format(&self) -> impl Serialize + use<'_> {
        Part::JsonSchema { json_schema: Format { name: self.name, strict: true, schema: self.raw() } }
    }

    /// An entry of a request's `tools`, with `strict` on.
    ///
    /// For Anthropic's models, OpenRouter drops `strict` unless the request has the header
    /// `x-anthropic-beta: structured-outputs-2025-11-13`.
    pub fn tool<'a>(&'a self, description: &'a str) -> impl Serialize + use<'a> {
        Part::Function { function: Function { name: self.name, description, strict: true, parameters: self.raw() } }
    }

    /// The fields with their types and descriptions, for a system prompt. Some hosts enforce a
    /// schema without ever showing it to the model.
    pub fn field_list(&self) -> String {
        super::field_list::of(&self.schema)
    }

    fn raw(&self) -> &RawValue {
        serde_json::from_str(&self.schema).expect("a rendered schema is JSON")
    }
}

fn name(shape: &'static Shape) -> &'static str {
    match (&shape.kind, shape.subject()) {
        (Kind::Named(_) | Kind::Optional(_), Some(named)) => named.schema_name,
        _ => "Output",
    }
}
