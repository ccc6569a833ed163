//! Whether serde, which takes the first variant that fits, reads an untagged enum as it was meant.

use super::flatten::{contains, reads_key, wide_integer_problem};
use crate::schema::class::{Class, View};
use crate::schema::constant::{each, is_same_text};
use crate::schema::{Field, FieldAttributes, Kind, Message, Noted, Object, Shape, Tagging, Union};

/// Why branch number `later` of an untagged enum, whose variants are `names`, may be misread.
pub const fn untagged_problem(
    shape: &'static Shape,
    later: usize,
    names: &[&str],
    needs_distinct_first_keys: bool,
) -> Option<Message> {
    // The size is reported elsewhere, and comparing the variants of so large a type takes very long.
    if crate::schema::limits::is_too_large(shape) {
        return None;
    }
    let Kind::Union(Union {
        branches,
        tagging: Tagging::Untagged,
    }) = shape.without_wrappers().kind
    else {
        return None;
    };
    let mut earlier = 0;
    while earlier < later {
        let (first, second) = (branches[earlier], branches[later]);
        if can_take(first, second) {
            return Some(
                Message::of(&[
                    "serde could read a value of `",
                    names[later],
                    "` as the earlier variant `",
                    names[earlier],
                ])
                .and(&["`\n", help(first, second)]),
            );
        }
        if needs_distinct_first_keys
            && let (Some(first), Some(second)) = (
                first.without_wrappers_or_options().as_object(),
                second.without_wrappers_or_options().as_object(),
            )
            && let (Some(first), Some(second)) = (first_key(first), first_key(second))
            && is_same_text(first, second)
        {
            return Some(
                Message::of(&[
                    "OpenAI's strict mode refuses variants that begin with the same key, and `",
                    names[earlier],
                ])
                .and(&[
                    "` and `",
                    names[later],
                    "` begin with `",
                    first,
                    "`\nhelp: put another field first",
                ]),
            );
        }
        earlier += 1;
    }
    wide_integer_problem(branches[later], "`untagged`")
}

/// What to write instead, by the kind of value that both variants take.
const fn help(earlier: &'static Shape, later: &'static Shape) -> &'static str {
    let overlap = overlap(earlier, later);
    if overlap.meets(Class::NUMBER) {
        "help: keep one variant for numbers, with a type that holds them all, such as `f64` or `i64`\n\
         help: or remove `untagged`, so that the model names the variant"
    } else if overlap.meets(Class::STRING) {
        "help: keep one variant for strings, such as a `String`, and tell them apart in your own code\n\
         help: or remove `untagged`, so that the model names the variant"
    } else if overlap.meets(Class::OBJECT) || Class::sent_by(earlier).meets(Class::OBJECT) {
        "help: tag the enum: `#[serde(tag = \"kind\")]`\n\
         help: or put lists before structs, and give each struct a required field that the later ones lack"
    } else {
        "help: keep only one of the two variants\n\
         help: or remove `untagged`, so that the model names the variant"
    }
}

const fn first_key(object: &Object) -> Option<&'static str> {
    match object.fields {
        [field, ..] => match field.flattened() {
            Some(flattened) => first_key(flattened),
            None => Some(field.key),
        },
        [] => None,
    }
}

/// The kinds of value that could be read as either variant.
const fn overlap(earlier: &'static Shape, later: &'static Shape) -> Class {
    // serde could take the later variant's value as the earlier one, or the schemas could overlap
    // so that the parser cannot tell which was meant.
    let for_serde =
        Class::of(earlier, View::AcceptedBySerde, 0).0 & Class::of(later, View::GivenToSerde, 0).0;
    Class(for_serde | (Class::sent_by(earlier).0 & Class::sent_by(later).0))
}

/// Whether a value of the `later` variant could be read as the `earlier` one.
const fn can_take(earlier: &'static Shape, later: &'static Shape) -> bool {
    let overlap = overlap(earlier, later);
    // Only objects can be told apart by more than their kind of value, namely by their keys.
    if overlap.0 != Class::OBJECT.0 {
        return overlap.0 != 0;
    }
    // What code of the user's accepts is unknown, so it has to be assumed to take the value.
    let mut wrapper = Some(earlier);
    while let Some(shape) = wrapper {
        if let Kind::Noted(Noted {
            is_opaque: true, ..
        }) = shape.kind
        {
            return true;
        }
        wrapper = shape.inside_wrapper_or_option();
    }
    match (
        &earlier.without_wrappers_or_options().kind,
        &later.without_wrappers_or_options().kind,
    ) {
        // serde ignores unknown keys by default, so a struct with only `a` also takes `{a, b}`.
        (Kind::Object(earlier), Kind::Object(later)) => {
            has_all_required(earlier, later)
                && !(earlier.denies_unknown && has_key_outside(later, earlier))
        }
        // serde reads the label `a` from `{"a": null}` too.
        (Kind::Labels(labels), Kind::Object(later)) => match first_key(later) {
            Some(key) => contains(labels.names, key) || !labels.aliases.is_empty(),
            None => false,
        },
        _ => true,
    }
}

const fn has_all_required(wanted: &Object, given: &Object) -> bool {
    each!(field in wanted.fields => {
        let is_met = match field.flattened() {
            Some(flattened) => has_all_required(flattened, given),
            None => may_be_absent(field) || is_given(field, given),
        };
        if !is_met {
            return false;
        }
    });
    true
}

const fn may_be_absent(field: &Field) -> bool {
    matches!(
        field.serde,
        Some(FieldAttributes {
            has_default: true,
            ..
        })
    ) || matches!(
        field.shape.without_wrappers().kind,
        Kind::Optional(_) | Kind::OptionalAsList(_)
    )
}

const fn is_given(field: &Field, given: &Object) -> bool {
    each!(alias in field.aliases() => {
        if reads_key(given, alias, usize::MAX) {
            return true;
        }
    });
    reads_key(given, field.key, usize::MAX)
}

const fn has_key_outside(given: &Object, known: &Object) -> bool {
    each!(field in given.fields => {
        let is_outside = match field.flattened() {
            Some(flattened) => has_key_outside(flattened, known),
            None => !reads_key(known, field.key, usize::MAX),
        };
        if is_outside {
            return true;
        }
    });
    false
}
