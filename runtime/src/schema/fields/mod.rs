//! Fields that a program makes, such as those that a customer defines.

mod reader;

/// A field of a schema that is made at run time, for [`OutputSchema::from_fields`](crate::OutputSchema::from_fields).
///
/// The order of its methods does not matter. A constraint is sent as a keyword if every target takes it, and
/// otherwise as words in the description. It is enforced on the reply either way.
///
/// ```
/// use strictly::{OutputSchema, SchemaField};
///
/// let schema = OutputSchema::from_fields("Order", [
///     SchemaField::labels("size", "The size that was ordered.", ["small", "large"]),
///     SchemaField::integer("counts", "How many of each article.").minimum(1).list().optional(),
/// ])?;
/// assert_eq!(schema.parse(r#"{"size": "large", "counts": null}"#)?, serde_json::json!({"size": "large"}));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaField {
    name: String,
    description: String,
    content: Content,
    constraints: Vec<(&'static str, Argument)>,
    is_optional: bool,
    is_list: bool,
    is_verbatim: bool,
    is_cited: bool,
}

#[derive(Clone, Debug)]
enum Content {
    String,
    Integer,
    Number,
    Boolean,
    Labels(Vec<String>),
    Object(Vec<SchemaField>),
}

#[derive(Clone, Debug)]
enum Argument {
    Number(f64),
    Length(usize),
    Pattern(String),
    Format(String),
    Items(usize),
    Unique,
}

macro_rules! plain_fields {
    ($($(#[$doc:meta])+ $name:ident => $content:ident)+) => {$(
        $(#[$doc])+
        pub fn $name(name: impl Into<String>, description: impl Into<String>) -> Self {
            Self::new(name.into(), description.into(), Content::$content)
        }
    )+};
}

macro_rules! constraints {
    ($($(#[$doc:meta])+ $name:ident($argument:ident: $type:ty) => $variant:ident)+) => {$(
        $(#[$doc])+
        pub fn $name(mut self, $argument: $type) -> Self {
            self.constraints.push((stringify!($name), Argument::$variant($argument.into())));
            self
        }
    )+};
}

impl SchemaField {
    fn new(name: String, description: String, content: Content) -> Self {
        let constraints = Vec::new();
        Self {
            name,
            description,
            content,
            constraints,
            is_optional: false,
            is_list: false,
            is_verbatim: false,
            is_cited: false,
        }
    }

    plain_fields! {
        /// A text. The description tells the model what belongs in the field, and may not be blank.
        string => String
        /// A whole number that fits an `i64` or a `u64`.
        integer => Integer
        /// Any number.
        number => Number
        /// True or false.
        boolean => Boolean
    }

    /// One of these labels.
    pub fn labels(
        name: impl Into<String>,
        description: impl Into<String>,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self::new(
            name.into(),
            description.into(),
            Content::Labels(labels.into_iter().map(Into::into).collect()),
        )
    }

    /// An object with these fields.
    pub fn object(
        name: impl Into<String>,
        description: impl Into<String>,
        fields: impl IntoIterator<Item = Self>,
    ) -> Self {
        Self::new(
            name.into(),
            description.into(),
            Content::Object(fields.into_iter().collect()),
        )
    }

    /// Lets the model say that there is no value. The key is then left out.
    pub fn optional(self) -> Self {
        Self {
            is_optional: true,
            ..self
        }
    }

    /// Makes it a list of such values.
    pub fn list(self) -> Self {
        Self {
            is_list: true,
            ..self
        }
    }

    /// Each string or number must be in the source, as with `#[strictly(verbatim)]`.
    pub fn verbatim(self) -> Self {
        Self {
            is_verbatim: true,
            ..self
        }
    }

    /// Each value comes as a [`Cited`](crate::Cited) serialises: with the keys `quote`, `value` and `span`.
    pub fn cited(self) -> Self {
        Self {
            is_cited: true,
            ..self
        }
    }

    constraints! {
        /// The least that a number may be.
        minimum(bound: impl Into<f64>) => Number
        /// The most that a number may be.
        maximum(bound: impl Into<f64>) => Number
        /// A number must be more than this.
        exclusive_minimum(bound: impl Into<f64>) => Number
        /// A number must be less than this.
        exclusive_maximum(bound: impl Into<f64>) => Number
        /// A number must be a multiple of this.
        multiple_of(step: impl Into<f64>) => Number
        /// The fewest characters of a string.
        min_length(characters: usize) => Length
        /// The most characters of a string.
        max_length(characters: usize) => Length
        /// A regular expression for a string. It begins with `^` and ends with `$`.
        pattern(pattern: &str) => Pattern
        /// A format of a string, such as `date` or `email`.
        format(name: &str) => Format
        /// The fewest items of a list.
        min_items(count: usize) => Items
        /// The most items of a list.
        max_items(count: usize) => Items
    }

    /// A list may have no item twice.
    pub fn unique_items(mut self) -> Self {
        self.constraints.push(("unique_items", Argument::Unique));
        self
    }
}
