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
        f.debug_struct("Change").field("path", &self.path).finish_non_exhaustive()
    }
}

#[cfg(feature = "__client")]
pub(crate) fn changes(before: super::Cursor<'_>, after: super::Cursor<'_>) -> Vec<Change> {
    use super::Cursor;
    use super::tree::Node;

    // A change takes some hundred bytes, where the item that changed may have taken two.
    const MOST_CHANGES: usize = 1_000;

    fn json(value: Cursor<'_>) -> Option<String> {
        match value.node {
            Node::Missing => None,
            Node::Invalid(json) => (json.len() > 0).then(|| value.spanned(json).to_owned()),
            _ => Some(value.canonical()),
        }
    }

    fn compare(before: Cursor<'_>, after: Cursor<'_>, path: &mut String, changes: &mut Vec<Change>) {
        if changes.len() == MOST_CHANGES {
            return;
        }
        let parent_len = path.len();
        match (before.node, after.node) {
            (Node::Object { object: old, .. }, Node::Object { object: new, .. }) if std::ptr::eq(old, new) => {
                for ((key, before), (_, after)) in before.fields().zip(after.fields()) {
                    super::error::push_key(path, key);
                    compare(before, after, path, changes);
                    path.truncate(parent_len);
                }
            }
            (Node::List { .. }, Node::List { .. }) => {
                for index in 0..before.len().max(after.len()) {
                    super::error::push_index(path, index);
                    compare(before.item(index), after.item(index), path, changes);
                    path.truncate(parent_len);
                }
            }
            (Node::Missing, Node::Null) => {}
            _ => match (json(before), json(after)) {
                (before, after) if before == after => {}
                (before, after) => changes.push(Change { path: path.clone(), before, after }),
            },
        }
    }

    let mut changes = Vec::new();
    compare(before, after, &mut String::new(), &mut changes);
    changes
}
