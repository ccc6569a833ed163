//! What a `Deserialize` or a validator has against a value.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use super::Violation;

/// Why a value could not be built. It is one word long, which keeps each `Result` on the hot path small.
#[derive(Debug)]
pub struct BuildError(Box<Inner>);

#[derive(Debug)]
struct Inner {
    message: String,
    /// Other code than ours wrote the message, so it may quote the value.
    is_objection: bool,
}

impl BuildError {
    /// An error in words that hold nothing of the reply.
    #[cold]
    pub(crate) fn ours(message: impl Display) -> Self {
        Self(Box::new(Inner {
            message: message.to_string(),
            is_objection: false,
        }))
    }

    pub(super) fn at(&self, path: String) -> Violation {
        if self.0.is_objection {
            Violation::objection(path, &self.0.message)
        } else {
            Violation::new(path, &self.0.message)
        }
    }
}

/// serde's own messages quote the value, so all that do are replaced.
impl de::Error for BuildError {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(Inner {
            message: message.to_string(),
            is_objection: true,
        }))
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::ours(format_args!(
            "expected {expected}, found another kind of value"
        ))
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::ours(format_args!("expected {expected}, found another value"))
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::ours(format_args!(
            "expected {}, found another string",
            super::plan::one_of(expected.iter().copied())
        ))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::ours(format_args!(
            "the type's `Deserialize` wants the field `{field}`, which its schema lacks"
        ))
    }
}

impl Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for BuildError {}

/// Fixes the type that a `deserialize_with` function gives.
pub fn read_with<T>(result: Result<T, BuildError>) -> Result<T, BuildError> {
    result
}

/// A validator's result, as a hook's.
pub fn verdict(result: Result<(), impl Display>) -> Result<(), BuildError> {
    result.map_err(de::Error::custom)
}

/// The verdict on an untagged enum. `is_built` says whether serde built the `variant` that was parsed.
pub fn same_variant(is_built: bool, variant: &str) -> Result<(), BuildError> {
    if is_built {
        return Ok(());
    }
    Err(BuildError::ours(format_args!(
        "the reply has the variant `{variant}`, but serde reads it as another one. \
         Give the enum a tag, such as `#[serde(tag = \"kind\")]`"
    )))
}
