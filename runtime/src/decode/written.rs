//! Writes a value as JSON whose size is in proportion to the reply.

use serde::ser::{Serialize, Serializer};

use super::Cursor;
use super::tree::{Node, Span, Status};

#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    value: Cursor<'a>,
    /// Leave out what was cut off or has a violation, since a reader could not tell it from the
    /// rest.
    is_only_finished: bool,
    /// A string whose closing quote may have been meant as a part of it.
    doubtful: Option<Span>,
}

impl<'a> Written<'a> {
    pub fn whole(value: Cursor<'a>) -> Self {
        Self {
            value,
            is_only_finished: false,
            doubtful: None,
        }
    }

    /// `None` if no part of the value is finished.
    #[cfg(feature = "__client")]
    pub fn finished(value: Cursor<'a>, doubtful: Option<Span>) -> Option<Self> {
        Some(Self {
            value,
            is_only_finished: true,
            doubtful,
        })
        .filter(|written| written.is_shown())
    }

    pub fn json(self) -> String {
        serde_json::to_string(&self).expect("a tree has only string keys and finite numbers")
    }

    fn is_shown(self) -> bool {
        match self.value.node {
            Node::Missing | Node::Invalid(_) | Node::Omitted(_) => false,
            Node::Text(_, status) => {
                !self.is_only_finished || status == Status::Valid && !self.is_cut()
            }
            _ => true,
        }
    }

    /// Whether the value is to be left out because it may not have arrived whole.
    fn is_cut(self) -> bool {
        let is_doubtful =
            matches!(self.value.node, Node::Text(span, _) if Some(span) == self.doubtful);
        self.is_only_finished && (is_doubtful || self.value.status() == Status::Open)
    }

    fn is_null(self) -> bool {
        matches!(self.value.node, Node::Null)
    }
}

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let child = |value| Self { value, ..*self };
        match self.value.node {
            Node::List { traits, .. } if traits.is_json_object() => {
                let entries = self
                    .value
                    .items()
                    .map(child)
                    .filter(|entry| !entry.is_cut());
                serializer.collect_map(entries.filter_map(|entry| {
                    Some((entry.value.child(0).text()?, child(entry.value.child(1))))
                }))
            }
            Node::List { .. } => {
                serializer.collect_seq(self.value.items().map(child).filter(|item| !item.is_cut()))
            }
            Node::Object { .. } => {
                let fields = || {
                    self.value
                        .fields()
                        .map(|(key, value)| (key, child(value)))
                        .filter(|(_, field)| field.is_shown())
                };
                let nulls = fields().filter(|(_, field)| field.is_null()).count();
                // A reply of `{"a":1}` can stand for dozens of nulls, which would dwarf it.
                let is_sparse = nulls > 2 * (fields().count() - nulls).max(1);
                let has_values = fields().any(|(_, field)| !field.is_null());
                // One key is always kept, because it may be all that tells the variant.
                let is_kept = |index, field: Self| {
                    !is_sparse || !field.is_null() || index == 0 && !has_values
                };
                let kept = fields()
                    .enumerate()
                    .filter(|&(index, (_, field))| is_kept(index, field));
                serializer.collect_map(kept.map(|(_, entry)| entry))
            }
            // A faulty item keeps its place, so that the paths of violations still fit.
            _ if !self.is_shown() => serializer.serialize_none(),
            _ => self.value.serialize(serializer),
        }
    }
}
