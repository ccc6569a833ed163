//! Why a schema cannot be made at run time.

use std::fmt;

/// Why a schema cannot be imported or built. It has every problem that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    problems: Vec<SchemaProblem>,
}

/// One problem of a [`SchemaError`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaProblem {
    path: String,
    message: String,
}

impl SchemaError {
    pub(crate) fn new(problems: Vec<SchemaProblem>) -> Self {
        Self { problems }
    }

    /// The problems, in the order of the schema.
    pub fn problems(&self) -> &[SchemaProblem] {
        &self.problems
    }
}

impl SchemaProblem {
    /// `cause` says what is wrong and who refuses it, and `remedy` what to do.
    pub(crate) fn new(path: &str, cause: &str, remedy: &str) -> Self {
        // A customer's keys and patterns end up in logs and terminals.
        let [path, cause, remedy] = [path, cause, remedy].map(|text| super::printable(text, 1_000));
        Self {
            path,
            message: format!("{cause}\nhelp: {remedy}"),
        }
    }

    /// Where it is: a JSON pointer such as `#/properties/total` in an imported schema, or the names that lead to
    /// a field that was built. It is empty for a problem of the schema as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong, which provider refuses it, and a line that begins with `help:`.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the schema cannot be used")?;
        self.problems
            .iter()
            .try_for_each(|problem| write!(f, "\n{problem}"))
    }
}

impl fmt::Display for SchemaProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.path {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}`: {}", self.message),
        }
    }
}

impl std::error::Error for SchemaError {}
