//! Compares a rejected reply with a later one.

use super::error::{push_index, push_key};
use super::tree::{Node, Status};
use super::{Change, Cursor};

/// A change takes some hundred bytes, where the item that changed may have taken two.
const MOST_CHANGES: usize = 1_000;
/// How many rows in a row are tried as having been withdrawn.
const MOST_WITHDRAWN: usize = 100;

pub(crate) fn changes(before: Cursor<'_>, after: Cursor<'_>) -> Vec<Change> {
    let mut comparison = Comparison {
        path: String::new(),
        changes: Vec::new(),
    };
    comparison.values(before, after);
    comparison.changes
}

struct Comparison {
    path: String,
    changes: Vec<Change>,
}

impl Comparison {
    fn values(&mut self, before: Cursor<'_>, after: Cursor<'_>) {
        if self.changes.len() == MOST_CHANGES {
            return;
        }
        let parent_len = self.path.len();
        match (before.node, after.node) {
            // Two objects are compared field by field only if they are the same variant.
            (Node::Object { object: old, .. }, Node::Object { object: new, .. })
                if std::ptr::eq(old, new) =>
            {
                for ((key, before), (_, after)) in before.fields().zip(after.fields()) {
                    push_key(&mut self.path, key);
                    self.values(before, after);
                    self.path.truncate(parent_len);
                }
            }
            (Node::List { .. }, Node::List { .. }) => self.lists(before, after),
            // A field that was absent and is now `None` has not changed its value.
            (Node::Missing, Node::Null | Node::Omitted(_)) => {}
            _ => match (json(before), json(after)) {
                (before, after) if before == after => {}
                (before, after) => self.changes.push(Change {
                    path: self.path.clone(),
                    before,
                    after,
                }),
            },
        }
    }

    /// Paths count the items of `before`. A faulty item that is gone does not make all later ones look changed.
    fn lists(&mut self, before: Cursor<'_>, after: Cursor<'_>) {
        let (parent_len, mut withdrawn) = (self.path.len(), 0);
        for index in 0..before.len().max(after.len()) {
            // At most this many more items can have been withdrawn, going by the two lengths.
            let surplus = before.len().saturating_sub(after.len() + withdrawn);
            let is_withdrawn = is_withdrawn(before, index, after.item(index - withdrawn), surplus);
            push_index(&mut self.path, index);
            self.values(
                before.item(index),
                if is_withdrawn {
                    after.missing()
                } else {
                    after.item(index - withdrawn)
                },
            );
            self.path.truncate(parent_len);
            withdrawn += usize::from(is_withdrawn);
        }
    }
}

/// Whether item `index` is faulty, and the first valid item after it has moved up to its place, which `next` holds.
fn is_withdrawn(before: Cursor<'_>, index: usize, next: Cursor<'_>, surplus: usize) -> bool {
    let is_valid = |item: &Cursor<'_>| item.status() == Status::Valid;
    let mut candidates =
        (index..=index + surplus.min(MOST_WITHDRAWN)).map(|index| before.item(index));
    !is_valid(&before.item(index))
        && candidates
            .find(is_valid)
            .is_some_and(|item| item.is_same_as(next))
}

fn json(value: Cursor<'_>) -> Option<String> {
    match value.node {
        Node::Missing => None,
        Node::Invalid(json) => (json.len() > 0).then(|| value.spanned(json).to_owned()),
        _ => Some(value.canonical()),
    }
}
