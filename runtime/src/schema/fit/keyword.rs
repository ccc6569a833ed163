//! Whether a keyword suits the type that it stands on.

use crate::schema::constant::is_same_text;
use crate::schema::{Kind, List, Message, Named, Requirement, Scalar, Shape, Value};

/// Why `requirement`, spelled `keyword`, cannot stand on `shape`.
///
/// `sent_as` is how it begins in the schema, such as `,"minItems":`, and is empty inside `check(..)`.
/// `if_integer` and `if_float` are the errors, if any, of the targets that refuse it on such a type.
pub const fn requirement_problem(
    shape: &'static Shape,
    requirement: Requirement,
    keyword: &str,
    sent_as: &str,
    if_integer: &str,
    if_float: &str,
) -> Option<Message> {
    let is_sent = !sent_as.is_empty();
    let core = shape.without_wrappers_or_options();
    let value = match core.kind {
        Kind::Scalar(scalar) => Some(&scalar.value),
        _ => None,
    };
    let is_decimal = matches!(value, Some(Value::Parsed(parsed)) if parsed.is_decimal);
    // `wanted` names the types that the keyword is for, in case this is not one of them.
    let (fits, wanted) = match requirement {
        Requirement::Minimum(_)
        | Requirement::Maximum(_)
        | Requirement::ExclusiveMinimum(_)
        | Requirement::ExclusiveMaximum(_)
        | Requirement::MultipleOf(_) => {
            if is_decimal && is_sent {
                return Some(only_as_check(keyword, "a decimal travels as a string"));
            }
            (
                is_decimal || matches!(value, Some(Value::Integer { .. } | Value::Float { .. })),
                "numbers",
            )
        }
        Requirement::MinLength(_)
        | Requirement::MaxLength(_)
        | Requirement::Pattern(_)
        | Requirement::Format(_) => (
            matches!(value, Some(Value::String | Value::Parsed(_))),
            "strings",
        ),
        Requirement::MinItems(_) | Requirement::MaxItems(_) | Requirement::UniqueItems => {
            (matches!(core.kind, Kind::List(_)), "lists")
        }
        Requirement::Verbatim => return super::verbatim::problem(shape),
        // The library adds these itself, and no attribute can ask for them.
        Requirement::Cited | Requirement::LeftOut | Requirement::Checked(_) => return None,
        Requirement::Choices(_) => (
            takes_choices(shape),
            "a string or a list of strings that is not `shared`",
        ),
    };
    if shape.cited_value().is_some() {
        return Some(
            Message::of(&["`", keyword, "` would apply to the `Cited` as a whole, and not to its value"])
                .and(&["\nhelp: put it on a newtype for the value, such as `Cited<Days>` with `struct Days(u32);`"]),
        );
    }
    if !fits {
        let message = Message::of(&[
            "`",
            keyword,
            "` applies to ",
            wanted,
            ", and this is ",
            noun(core),
        ]);
        return Some(message.and(&["\nhelp: ", alternative(core, requirement)]));
    }
    if excludes_every_value(core, requirement) {
        return Some(Message::of(&[
            "no value of this type meets this `",
            keyword,
            "`\nhelp: change the bound or the type",
        ]));
    }
    match value {
        Some(Value::Integer { .. }) if !if_integer.is_empty() => Some(Message::of(&[if_integer])),
        Some(Value::Float { .. }) if !if_float.is_empty() => Some(Message::of(&[if_float])),
        _ if is_sent => conflict(shape, sent_as, keyword),
        _ => None,
    }
}

const fn only_as_check(keyword: &str, reason: &str) -> Message {
    Message::of(&["`", keyword, "` cannot be sent here, because ", reason]).and(&[
        "\nhelp: put it in `check(..)` to state it in the description and enforce it on the reply",
    ])
}

const fn takes_choices(shape: &'static Shape) -> bool {
    match &shape.as_rendered().0.kind {
        Kind::OptionalAsList(inner) => takes_choices(inner),
        // The renderer puts the `enum` on the list's items, which it cannot do behind a `$ref`.
        Kind::List(list) => matches!(
            list.item.as_rendered().0.kind,
            Kind::Scalar(Scalar {
                value: Value::String,
                ..
            })
        ),
        kind => matches!(
            kind,
            Kind::Scalar(Scalar {
                value: Value::String,
                ..
            })
        ),
    }
}

/// What an error message calls a value of this shape.
pub(super) const fn noun(core: &Shape) -> &'static str {
    match &core.kind {
        Kind::Scalar(scalar) => match scalar.value {
            Value::Null => "null",
            Value::Boolean => "a boolean",
            Value::Integer { .. } | Value::Float { .. } | Value::Number => "a number",
            Value::String | Value::Parsed(_) => "a string",
        },
        Kind::List(_) => "a list",
        Kind::Object(_) => "a struct",
        _ => "an enum",
    }
}

const fn alternative(core: &Shape, requirement: Requirement) -> &'static str {
    match (&core.kind, requirement) {
        (_, Requirement::Choices(_)) => "make the field a `String` or a `Vec<String>`",
        (Kind::List(_), _) => {
            "use `min_items` and `max_items` for the list, or a newtype with this keyword for its items"
        }
        (
            Kind::Scalar(Scalar {
                value: Value::String,
                ..
            }),
            _,
        ) => "use `min_length`, `max_length`, `pattern` or `format`",
        (
            Kind::Scalar(Scalar {
                value: Value::Integer { .. } | Value::Float { .. },
                ..
            }),
            _,
        ) => "use `minimum` and `maximum`",
        _ => "check it with a function: `validate = path`",
    }
}

const fn excludes_every_value(core: &Shape, requirement: Requirement) -> bool {
    match (&core.kind, requirement) {
        (
            Kind::Scalar(Scalar {
                value: Value::Integer { min, max, .. },
                ..
            }),
            _,
        ) => match requirement {
            Requirement::Minimum(bound) => bound.nearest > *max as f64,
            Requirement::Maximum(bound) => bound.nearest < *min as f64,
            Requirement::ExclusiveMinimum(bound) => bound.nearest >= *max as f64,
            Requirement::ExclusiveMaximum(bound) => bound.nearest <= *min as f64,
            _ => false,
        },
        (
            Kind::List(List {
                length: Some(length),
                ..
            }),
            Requirement::MinItems(least),
        ) => least > *length,
        (
            Kind::List(List {
                length: Some(length),
                ..
            }),
            Requirement::MaxItems(most),
        ) => most < *length,
        _ => false,
    }
}

/// A JSON object can hold each keyword once, and none beside a `$ref`.
const fn conflict(shape: &'static Shape, sent_as: &str, keyword: &str) -> Option<Message> {
    let is_taken = match &shape.kind {
        Kind::Named(Named {
            definition: Some(_),
            ..
        }) => {
            return Some(only_as_check(
                keyword,
                "nothing may stand beside a reference to a shared type",
            ));
        }
        Kind::Scalar(scalar) => sends(scalar.keywords, sent_as),
        Kind::Noted(noted) => sends(noted.keywords, sent_as),
        _ => false,
    };
    match shape.inside_wrapper_or_option() {
        _ if is_taken => Some(only_as_check(keyword, "the type sends its own")),
        Some(inner) => conflict(inner, sent_as, keyword),
        None => None,
    }
}

/// Whether `keywords` contains `key`. `str::contains` is not `const`.
const fn sends(mut keywords: &str, key: &str) -> bool {
    while keywords.len() >= key.len() {
        if let Some((start, _)) = keywords.split_at_checked(key.len())
            && is_same_text(start, key)
        {
            return true;
        }
        keywords = keywords.split_at(keywords.ceil_char_boundary(1)).1;
    }
    false
}
