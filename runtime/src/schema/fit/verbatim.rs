//! Whether a type's values can be looked for in a source.

use super::keyword::noun;
use crate::schema::{Kind, Message, Scalar, Shape, Value};

/// Why `verbatim` cannot stand on `shape`.
pub(super) const fn problem(shape: &'static Shape) -> Option<Message> {
    problem_within(shape, false)
}

const fn problem_within(shape: &'static Shape, is_in_cited: bool) -> Option<Message> {
    const DERIVED: &str =
        "use `Cited<T>` alone for a value that is derived from the source's words";
    // On a `Cited`, `verbatim` is about the value, which must then be in its own quote.
    if let (Some(value), false) = (shape.cited_value(), is_in_cited) {
        return problem_within(value, true);
    }
    let (found, help) = match &shape.kind {
        Kind::Scalar(Scalar {
            value: Value::Parsed(parsed),
            ..
        }) if !parsed.can_be_copied => (
            "a date or a time, which documents write in many ways",
            DERIVED,
        ),
        Kind::Scalar(Scalar {
            value: Value::Null | Value::Boolean,
            ..
        })
        | Kind::Labels(_) => (noun(shape), DERIVED),
        Kind::Scalar(_) => return None,
        Kind::List(list) if list.is_map => {
            ("a map", "put it on a newtype for the keys or the values")
        }
        Kind::List(list) => return problem_within(list.item, is_in_cited),
        Kind::Object(_) | Kind::Union(_) => (
            noun(shape),
            "put it on the fields that are copied from the source",
        ),
        _ => match (&shape.kind, shape.inside_wrapper_or_option()) {
            (Kind::Deferred(_), _) | (_, None) => {
                ("a recursive type", "put it on the fields that are copied")
            }
            (_, Some(inner)) => return problem_within(inner, is_in_cited),
        },
    };
    Some(Message::of(&[
        "`verbatim` applies to strings, numbers and decimals, and this is ",
        found,
        "\nhelp: ",
        help,
    ]))
}
