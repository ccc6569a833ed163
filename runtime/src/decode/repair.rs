//! The record of what was mended in a reply.

use serde::Serialize;

/// A departure from the schema that was mended without loss or guessing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// What was mended.
    pub kind: RepairKind,
    /// Where it first happened, such as `lines[2].price`. Empty for the whole reply.
    pub path: String,
    /// How often. Past 100 entries, later repairs are counted with the last entry of their kind.
    pub count: usize,
}

/// The repairs that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RepairKind {
    /// A byte-order mark was skipped.
    ByteOrderMark,
    /// A Markdown code fence was skipped.
    CodeFence,
    /// A lead-in, an explanation, or markup that holds an answer was skipped.
    Prose,
    /// Reasoning, in `<think>` tags or another known notation, was skipped.
    ThinkBlock,
    /// The same object came again.
    RepeatedObject,
    /// A comma stood before `}` or `]`.
    TrailingComma,
    /// A string held a line break or a tab that was not escaped.
    RawWhitespace,
    /// A struct stood under one extra key: its own name, `value`, `result` or `data`.
    Unwrapped,
    /// An object or a list came as JSON text in a string.
    JsonInString,
    /// A number or a boolean came in quotes.
    Quoted,
    /// A decimal came without quotes, and was read from its digits.
    Unquoted,
    /// A label came in another letter case.
    LabelCase,
    /// A key or a label came as one of its `serde(alias)` names.
    Alias,
    /// An `Option` was left out.
    OmittedOption,
    /// An `Option` that the schema spells as a list came as `null`, or as its item alone.
    BareItem,
    /// A root that is a list came without `{"value": ..}` around it.
    BareList,
}

#[derive(Default)]
pub(super) struct Repairs(pub Vec<Repair>);

impl Repairs {
    const MOST: usize = 100;

    /// Records a repair of the whole reply, unless there is one of its kind.
    pub fn record_once(&mut self, kind: RepairKind) {
        if !self.0.iter().any(|repair| repair.kind == kind) {
            self.record(kind, String::new);
        }
    }

    pub fn record(&mut self, kind: RepairKind, path: impl FnOnce() -> String) {
        // Once the record is full, a repair only adds to a count, and its path is never built.
        let is_full = self.0.len() >= Self::MOST;
        match self.0.iter_mut().rev().find(|repair| repair.kind == kind) {
            Some(last) if is_full => last.count += 1,
            last => match (last, path()) {
                (Some(last), path) if last.path == path => last.count += 1,
                (_, path) => self.0.push(Repair {
                    kind,
                    path,
                    count: 1,
                }),
            },
        }
    }
}
