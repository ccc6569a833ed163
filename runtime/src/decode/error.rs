//! Why a reply is not a value. Our own words never hold the reply's values.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::schema::printable;

/// Why a reply could not be decoded.
///
/// `Display` and `Debug` hold no value from the reply, and so no unknown key and none of a validator's words.
/// [`Self::violations`] has those.
#[derive(Clone, PartialEq, Eq)]
pub struct DecodeError(Box<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    kind: DecodeErrorKind,
    summary: String,
    violations: Vec<Violation>,
}

/// What sort of reply it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// Nothing but whitespace or reasoning.
    Empty,
    /// Prose, or JSON with a syntax error.
    NotJson,
    /// It ends before the object does.
    CutOff,
    /// JSON for another schema altogether.
    OtherSchema,
    /// Two different objects.
    Conflicting,
    /// The right shape, with wrong values.
    WrongValues,
    /// Longer than [`max_bytes`](crate::DecodeOptions::max_bytes).
    TooLarge,
    /// Deeper than [`max_depth`](crate::DecodeOptions::max_depth).
    TooDeep,
    /// More blanks in a row than [`max_whitespace`](crate::DecodeOptions::max_whitespace).
    EndlessWhitespace,
    /// The type needs [`Choices`](crate::Choices) that were not given.
    MissingChoices,
    /// The type has `verbatim` or [`Cited`](crate::Cited) values, and no [source](crate::DecodeOptions::source) was given.
    MissingSource,
    /// The source is longer than 64 MiB.
    SourceTooLarge,
}

impl DecodeError {
    pub(crate) fn new(kind: DecodeErrorKind, summary: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            summary: summary.into(),
            violations: Vec::new(),
        }))
    }

    pub(crate) fn wrong_values(violations: Vec<Violation>) -> Self {
        Self::new(DecodeErrorKind::WrongValues, "the reply has wrong values").with(violations)
    }

    pub(crate) fn with(mut self, violations: Vec<Violation>) -> Self {
        self.0.violations = violations;
        self
    }

    /// What sort of reply it was.
    pub fn kind(&self) -> DecodeErrorKind {
        self.0.kind
    }

    /// Each way in which the reply breaks the schema, in the order found.
    pub fn violations(&self) -> &[Violation] {
        &self.0.violations
    }
}

/// Stands for words of the user's code. They can hold a value in any form, which no search would find.
const WITHHELD: &str = "a validator or a conversion objects, in words that `violations()` gives";

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.summary)?;
        let mut separator = ": ";
        for violation in self.violations() {
            let Violation {
                path,
                message,
                secret,
                ..
            } = violation;
            let shown = match *secret {
                Secret::None => violation.clone(),
                Secret::Message => Violation::new(path.clone(), WITHHELD),
                Secret::Key { parent_len } => Violation::new(path[..parent_len].into(), message),
            };
            write!(f, "{separator}{shown}")?;
            separator = "; ";
        }
        Ok(())
    }
}

impl fmt::Debug for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for DecodeError {}

/// One place where a reply breaks the schema, or where a validator objects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    path: String,
    message: String,
    #[serde(skip)]
    secret: Secret,
    /// The value that is not in the source. Only the model is told it.
    #[serde(skip)]
    pub(crate) not_found: Option<String>,
}

/// The part of a violation that may quote the reply, and that an error's `Display` leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Secret {
    None,
    /// The words are from the user's code.
    Message,
    /// The path ends in a key of the model's making, which could as well be a value from the source.
    Key {
        parent_len: usize,
    },
}

impl Violation {
    pub(crate) fn new(path: String, message: &str) -> Self {
        Self {
            path,
            message: printable(message, 1_000),
            secret: Secret::None,
            not_found: None,
        }
    }

    pub(crate) fn objection(path: String, message: &str) -> Self {
        Self {
            secret: Secret::Message,
            ..Self::new(path, message)
        }
    }

    /// Whether code of the user's has raised it.
    #[cfg(feature = "__client")]
    pub(crate) fn is_objection(&self) -> bool {
        matches!(self.secret, Secret::Message)
    }

    pub(super) fn not_found(path: String, message: &str, value: &str) -> Self {
        Self {
            not_found: Some(printable(value, 200)),
            ..Self::new(path, message)
        }
    }

    /// The same violation, found inside the value at `parent`.
    pub(crate) fn within(self, mut parent: String) -> Self {
        if self.path.is_empty() || self.path.starts_with('[') {
            parent += &self.path;
        } else {
            push_key(&mut parent, &self.path);
        }
        Self {
            path: parent,
            ..self
        }
    }

    /// `path` is that of the object which has `key`.
    pub(super) fn unknown_key(mut path: String, key: &str) -> Self {
        // A key that does not look like a name may be a whole sentence from the input, and is not
        // repeated.
        let is_name = key.len() <= 40
            && key.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '$')
            && key
                .chars()
                .all(|character| character.is_alphanumeric() || "_$-".contains(character));
        let secret = Secret::Key {
            parent_len: path.len(),
        };
        push_key(&mut path, if is_name { key } else { "(unknown key)" });
        Self {
            secret,
            ..Self::new(
                path,
                "expected only the keys of the schema, found an unknown key",
            )
        }
    }

    /// Where, such as `lines[2].price`. Empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was expected and what kind of thing came, or a validator's own words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.path {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}`: {}", self.message),
        }
    }
}

/// Extends a path such as `lines[2]` with a key.
pub(super) fn push_key(path: &mut String, key: &str) {
    if !path.is_empty() {
        path.push('.');
    }
    path.push_str(key);
}

/// Extends a path with the index of an item.
pub(super) fn push_index(path: &mut String, index: usize) {
    // Writing to a string cannot fail.
    let _ = write!(path, "[{index}]");
}
