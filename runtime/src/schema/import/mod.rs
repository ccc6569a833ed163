//! Turns a JSON Schema into a sketch.
//!
//! `read` makes a graph of assertions from the text, in which the drafts no longer differ. `lower` makes the sketch from
//! the graph. An assertion that the sketch cannot hold is enforced by `validate`, and told to the model by `words`.

mod format;
mod graph;
mod lower;
mod pattern;
mod read;
mod validate;
mod value;
mod words;

use std::sync::Arc;

use super::{OutputSchema, SchemaError, Target};

impl OutputSchema {
    /// Imports a JSON Schema of draft 4 to 2020-12, or a tool definition or `response_format` that holds one.
    ///
    /// What is sent breaks no known rule of any target. Every value that comes back has the original's form, and
    /// is valid against it.
    ///
    /// ```
    /// let schema = strictly::OutputSchema::from_json(
    ///     r#"{"properties": {"city": {"type": "string"}, "days": {"type": "integer"}}, "required": ["city"]}"#,
    /// )?;
    /// assert_eq!(schema.parse(r#"{"city": "Oslo", "days": null}"#)?, serde_json::json!({"city": "Oslo"}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is no schema, refers to another document, is past a limit, or asks for something that cannot be
    /// sent or enforced.
    pub fn from_json(json: &str) -> Result<Self, SchemaError> {
        Self::from_json_for(json, Target::ALL)
    }

    /// Like [`from_json`](Self::from_json), with only the rules of these targets.
    ///
    /// # Errors
    ///
    /// As for `from_json`.
    pub fn from_json_for(
        json: &str,
        targets: impl IntoIterator<Item = Target>,
    ) -> Result<Self, SchemaError> {
        let targets = targets.into_iter().collect();
        let (name, graph) = read::document(json).map_err(SchemaError::new)?;
        let sketch = lower::sketch(&Arc::new(graph), targets).map_err(SchemaError::new)?;
        Self::from_sketch(&name, &sketch, targets)
    }
}

/// Runs one level of a recursion whose depth is limited, but may be too much for a small thread's stack.
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 1 << 20, level)
}
