//! The parts of a request that describe the answer.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Choices, ChoicesError, Handle, Kind, Purpose, Shape, StructuredOutput, choice_names};

/// A schema: a type's, or one that is made at run time from JSON Schema or from [fields](Self::from_fields).
/// It is cheap to clone, and is freed with its last clone.
///
/// A client asks for its values with `extract_with`. For your own HTTP stack or agent loop, it gives the parts
/// of a chat request. Decode the answer, or the tool call's arguments, with [`Self::parse`], or for a type with
/// [`parse`](crate::parse).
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
#[derive(Clone)]
pub struct OutputSchema {
    pub(crate) handle: Handle,
    /// The labels that are in the schema.
    pub(crate) choices: Choices,
    name: &'static str,
    text: Text,
}

#[derive(Clone)]
enum Text {
    Constant(&'static str),
    Rendered(Arc<str>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum RequestValue<'a> {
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
    /// Gives the schema of `T`. For a type with `choices`, use [`Self::with_choices`], since this
    /// one leaves their labels out.
    pub fn of<T: StructuredOutput>() -> Self {
        let (handle, text) = (Handle::of_type(T::SHAPE), Text::Constant(T::SCHEMA));
        Self {
            handle,
            choices: Choices::new(),
            name: name(T::SHAPE),
            text,
        }
    }

    /// The schema with labels that are known only at run time.
    ///
    /// # Errors
    ///
    /// If a list that `T` names is missing, or too long for one of its targets.
    pub fn with_choices<T: StructuredOutput>(choices: &Choices) -> Result<Self, ChoicesError> {
        Self::of::<T>().with_labels(choices)
    }

    pub(super) fn made(handle: Handle, text: String) -> Self {
        Self {
            name: name(handle.shape()),
            handle,
            choices: Choices::new(),
            text: Text::Rendered(text.into()),
        }
    }

    /// The same schema with these labels in it, each list in place of one that it had.
    pub(crate) fn with_labels(mut self, choices: &Choices) -> Result<Self, ChoicesError> {
        let (shape, arena) = (self.handle.shape(), self.handle.arena());
        // Only a type can name choices. The answer is kept, since walking a schema would slow each call.
        let has_choices = || !choice_names(shape).is_empty();
        if self.handle.is_of_type() && *arena.derived(shape, Purpose::HasChoices, has_choices) {
            self.choices.extend(choices);
            self.text = Text::Rendered(self.choices.render(shape)?.into());
        }
        Ok(self)
    }

    /// The schema of another shape in the same arena, under the same name. `None` if a target would refuse it.
    #[cfg(feature = "__client")]
    pub(crate) fn beside(&self, shape: &'static Shape) -> Option<Self> {
        let text = Text::Rendered(self.choices.render(shape).ok()?.into());
        Some(Self {
            handle: self.handle.beside(shape),
            text,
            ..self.clone()
        })
    }

    /// The schema of a list of this one's values. `None` if a target would refuse it.
    #[cfg(feature = "__client")]
    pub(crate) fn list(&self) -> Option<Self> {
        let (item, arena) = (self.handle.shape(), self.handle.arena());
        self.beside(arena.derived(item, Purpose::List, || super::standard::list(item, None)))
    }

    /// The schema's name, in the characters that providers accept.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The JSON Schema as it is sent.
    pub fn schema(&self) -> &str {
        match &self.text {
            Text::Constant(text) => text,
            Text::Rendered(text) => text,
        }
    }

    /// The value of a request's `response_format`, with `strict` on.
    pub fn response_format(&self) -> impl Serialize + use<'_> {
        RequestValue::JsonSchema {
            json_schema: Format {
                name: self.name,
                strict: true,
                schema: self.raw(),
            },
        }
    }

    /// An entry of a request's `tools`, with `strict` on.
    ///
    /// For Anthropic's models, OpenRouter drops `strict` unless the request has the header
    /// `x-anthropic-beta: structured-outputs-2025-11-13`.
    pub fn tool<'a>(&'a self, description: &'a str) -> impl Serialize + use<'a> {
        RequestValue::Function {
            function: Function {
                name: self.name,
                description,
                strict: true,
                parameters: self.raw(),
            },
        }
    }

    /// The fields with their types and descriptions, for a system prompt. Some hosts enforce a
    /// schema without ever showing it to the model.
    pub fn field_list(&self) -> String {
        let write = || super::field_list::of(self.schema());
        self.kept(Purpose::FieldList, write)
            .map_or_else(write, String::clone)
    }

    pub(crate) fn raw(&self) -> &RawValue {
        let read = || -> &RawValue {
            serde_json::from_str(self.schema()).expect("a rendered schema is JSON")
        };
        self.kept(Purpose::RawJson, || read().to_owned())
            .map_or_else(read, Box::as_ref)
    }

    /// What `make` derives from the schema's text. It is kept with the shape, since every call needs it again.
    /// `None` if run-time labels are in the text, which can then differ from call to call.
    fn kept<T: Any + Send + Sync>(&self, purpose: Purpose, make: impl FnOnce() -> T) -> Option<&T> {
        let (shape, arena) = (self.handle.shape(), self.handle.arena());
        self.choices
            .is_empty()
            .then(|| arena.derived(shape, purpose, make))
    }
}

impl fmt::Debug for OutputSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OutputSchema")
            .field("name", &self.name)
            .field("schema", &self.schema())
            .finish()
    }
}

/// The type's own name for a struct, an enum or an `Option` of one, and `Output` for any other
/// root.
fn name(shape: &'static Shape) -> &'static str {
    match (&shape.kind, shape.subject()) {
        (Kind::Named(_) | Kind::Optional(_), Some(named)) => named.schema_name,
        _ => "Output",
    }
}
