//! Notices that a model which was asked to fix some rows has also dropped rows that had no fault.

use super::decoder::UntypedDecoder;
use super::error::{push_index, push_key};
use super::tree::{Node, Status};
use super::{Cursor, DecodeError, Violation};

/// An error for the first list of `after` that has fewer rows than were valid in `before`.
///
/// Rows are only counted. A model may reword a row, and `Report::changes` shows that.
pub(crate) fn dropped_rows(before: &UntypedDecoder, after: &UntypedDecoder) -> Option<DecodeError> {
    let objections = &before.engine.faulty_parser()?.violations;
    let violation = first_loss(before.cursor(), after.cursor(), "", objections)?;
    Some(DecodeError::wrong_values(vec![violation]))
}

fn first_loss(
    before: Cursor<'_>,
    after: Cursor<'_>,
    path: &str,
    objections: &[Violation],
) -> Option<Violation> {
    if before.status() != Status::Faulty {
        return None;
    }
    match (before.node, after.node) {
        (Node::Object { object: old, .. }, Node::Object { object: new, .. })
            if std::ptr::eq(old, new) =>
        {
            let mut fields = before.fields().zip(after.fields());
            fields.find_map(|((key, before), (_, after))| {
                let mut path = path.to_owned();
                push_key(&mut path, key);
                first_loss(before, after, &path, objections)
            })
        }
        // Rows can be matched by their places only if none has been withdrawn.
        (Node::List { .. }, _) if before.len() == after.len() => {
            let mut rows = before.items().zip(after.items()).enumerate();
            rows.find_map(|(index, (before, after))| {
                let mut path = path.to_owned();
                push_index(&mut path, index);
                first_loss(before, after, &path, objections)
            })
        }
        // If the list itself was at fault, such as for its length, any of its rows may have to go.
        (Node::List { .. }, _) if objections.iter().all(|objection| objection.path() != path) => {
            let valid = before.items().filter(|row| row.status() == Status::Valid);
            let (least, found) = (valid.count(), after.len());
            let message = format!(
                "expected at least the {least} of the earlier answer's rows that had no fault, found {found}"
            );
            (found < least).then(|| Violation::new(path.to_owned(), &message))
        }
        _ => None,
    }
}
