//! Whether one struct's fields can be merged into another's.

use super::keyword::noun;
use crate::schema::constant::{each, is_same_text};
use crate::schema::totals::Totals;
use crate::schema::{Kind, Message, Object, Shape};

/// Why field number `index` of `object` cannot be merged into it. `how` is what asked for that.
pub const fn flatten_problem(object: &'static Shape, index: usize, how: &str) -> Option<Message> {
    // The size is reported elsewhere, and comparing the keys of so large a type takes very long.
    if crate::schema::limits::is_too_large(object) {
        return None;
    }
    let Some(object) = object.as_object() else {
        return None;
    };
    let field = &object.fields[index];
    if field.shape.cited_value().is_some() {
        return Some(Message::of(&[
            how,
            " would take a `Cited` apart\nhelp: nest the value in a named field",
        ]));
    }
    let Some(inner) = field.shape.as_object() else {
        return Some(match field.shape.without_wrappers().kind {
            Kind::Optional(_) | Kind::OptionalAsList(_) => Message::of(&[
                how,
                " on an `Option` makes serde turn a faulty value into `None`\n",
                "help: nest the value in a named field, or make the inner fields `Option`s",
            ]),
            _ => Message::of(&[
                how,
                " needs a struct with named fields, and this is ",
                noun(field.shape.without_wrappers_or_options()),
            ])
            .and(&["\nhelp: nest the value in a named field"]),
        });
    };
    if let Some(problem) = unknown_keys_problem(object, index, inner) {
        return Some(problem);
    }
    match repeated_key(inner, object, index) {
        Some(key) => Some(
            Message::of(&["the key `", key, "` appears twice after ", how])
                .and(&["\nhelp: rename one with `#[serde(rename = \"..\")]`"]),
        ),
        None => wide_integer_problem(field.shape, how),
    }
}

/// serde shows a flattened struct that flattens another all the keys that are left, and takes none of
/// them away. `deny_unknown_fields` then finds keys unknown that belong to the schema.
const fn unknown_keys_problem(whole: &Object, index: usize, part: &Object) -> Option<Message> {
    let (mut has_other_keys_left, mut position) = (false, 0);
    each!(field in whole.fields => {
        if let Some(other) = field.flattened() {
            // A later flattened field has not taken its keys yet, and an earlier one that itself
            // flattens never takes them.
            has_other_keys_left |= position > index || (position < index && flattens(other));
        }
        position += 1;
    });
    if (whole.denies_unknown && flattens(part))
        || (has_other_keys_left && denies_while_flattening(part))
    {
        return Some(Message::of(&[
            "serde would refuse every reply here, because `deny_unknown_fields` misses the keys of a nested `flatten`\n",
            "help: remove `deny_unknown_fields`; a model's reply is refused for an unknown key without it",
        ]));
    }
    None
}

const fn flattens(object: &Object) -> bool {
    object.required.is_none()
}

const fn denies_while_flattening(object: &Object) -> bool {
    each!(field in object.fields => {
        if let Some(part) = field.flattened()
            && (object.denies_unknown || denies_while_flattening(part))
        {
            return true;
        }
    });
    false
}

/// A key of `part` that `whole` has outside its field number `index` and later flattened fields.
const fn repeated_key(part: &Object, whole: &Object, index: usize) -> Option<&'static str> {
    each!(field in part.fields => {
        if let Some(flattened) = field.flattened() {
            if let Some(key) = repeated_key(flattened, whole, index) {
                return Some(key);
            }
        } else if reads_key(whole, field.key, index) {
            return Some(field.key);
        }
        each!(alias in field.aliases() => {
            if reads_key(whole, alias, index) {
                return Some(alias);
            }
        });
    });
    each!(key in part.hidden => {
        if reads_key(whole, key, index) {
            return Some(key);
        }
    });
    None
}

/// Whether serde reads `key` into `object`, leaving out flattened fields from number `before` on.
pub(crate) const fn reads_key(object: &Object, key: &str, before: usize) -> bool {
    let mut index = 0;
    each!(field in object.fields => {
        let reads = match field.flattened() {
            // A clash between two flattened fields is reported once, at the later one.
            Some(flattened) => index < before && reads_key(flattened, key, usize::MAX),
            None => is_same_text(field.key, key) || contains(field.aliases(), key),
        };
        if reads {
            return true;
        }
        index += 1;
    });
    contains(object.hidden, key)
}

pub(super) const fn contains(names: &[&str], wanted: &str) -> bool {
    each!(name in names => {
        if is_same_text(name, wanted) {
            return true;
        }
    });
    false
}

/// serde buffers values under `how`, and its buffer has no 128-bit integers.
pub const fn wide_integer_problem(shape: &Shape, how: &str) -> Option<Message> {
    if !shape.totals.has(Totals::HAS_WIDE_INTEGERS) {
        return None;
    }
    Some(Message::of(&[
        "serde cannot read a 128-bit integer under ",
        how,
        "\nhelp: use `u64` or `i64` there",
    ]))
}
