//! The rules about a whole schema, counted across types and crates.

mod size;
mod survey;

pub(super) use size::is_too_large;

use strictly_rules::limit::{CHARACTERS, DEPTH, GEMINI_LABELS, PROPERTIES, UNIONS};

use self::survey::Survey;
use super::Message;
use super::choices::Supplied;
use super::shape::{Kind, Named, ROOT_KEY, Shape};
use super::totals::Totals;

/// What is wrong with a user's type, wherever it stands.
pub const fn type_problem(shape: &'static Shape) -> Option<Message> {
    problem(shape, false)
}

/// What is wrong with `shape` as the whole reply, if it is not wrong with a type inside.
pub const fn root_problem(shape: &'static Shape) -> Option<Message> {
    match (shape.as_object(), &shape.kind) {
        (
            Some(_),
            Kind::Named(Named {
                is_generic: false, ..
            }),
        ) => None,
        // A plain struct was checked where it is defined. Any other root is checked here, and one
        // that is no object gets an object around it.
        (object, _) => problem(shape, object.is_none()),
    }
}

/// What is wrong with the schema once `choices` are in it.
pub(super) const fn choices_problem(
    root: &'static Shape,
    choices: &[Supplied<'_>],
) -> Option<Message> {
    Survey::run(root, root.as_object().is_none(), choices)
}

const fn problem(shape: &'static Shape, is_wrapped: bool) -> Option<Message> {
    if is_too_large(shape) {
        return size::problem(shape, name(shape), is_wrapped);
    }
    if is_plainly_fine(&shape.totals) {
        return None;
    }
    match Survey::run(shape, is_wrapped, &[]) {
        Some(problem) if !has_faulty_part(shape, is_wrapped) => Some(problem),
        _ => None,
    }
}

/// Whether the totals alone show that no limit is passed, so that the type need not be walked.
const fn is_plainly_fine(totals: &Totals) -> bool {
    // These bounds leave room for the object around a root.
    totals.flags & (Totals::HAS_REFERENCES | Totals::HAS_NARROWER_PART) == 0
        && totals.unions < UNIONS.most
        && totals.depth < DEPTH.most
        && totals.properties < PROPERTIES.most
        && totals.enum_values <= GEMINI_LABELS.most
        && totals.characters < CHARACTERS.most / 2
}

const fn name(root: &'static Shape) -> &'static str {
    match root.subject() {
        Some(named) => named.name,
        None => ROOT_KEY,
    }
}

/// Whether a type inside has an error of its own, which this one's would only repeat.
const fn has_faulty_part(shape: &'static Shape, counts_itself: bool) -> bool {
    match shape.kind {
        Kind::Named(Named {
            is_generic: false, ..
        }) if counts_itself => {
            return Survey::run(shape, false, &[]).is_some();
        }
        // Following a recursive reference would never end.
        Kind::Deferred(_) => return false,
        _ if is_plainly_fine(&shape.totals) => return false,
        _ => {}
    }
    let mut index = 0;
    while let Some(child) = shape.child(index) {
        if has_faulty_part(child, true) {
            return true;
        }
        index += 1;
    }
    false
}
