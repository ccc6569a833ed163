//! What a model changed when it was asked again.

use std::fmt;

use serde::Serialize;

/// A value that differs between a rejected reply and the accepted one. A report has the first 1,000.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Where, such as `lines[2].price`.
    pub path: String,
    /// The rejected value as JSON. `None` if it was absent, or an object or list that did not belong.
    pub before: Option<String>,
    /// The accepted value as JSON. `None` if it was removed.
    pub after: Option<String>,
}

/// Shows no values, because reports end up in logs.
impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
