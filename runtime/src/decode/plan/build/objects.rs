//! Plans an object, with the fields of flattened structs merged into it.

use super::{Outer, lazy_plan, tied_plan};
use crate::decode::plan::{
    Expect, Flattened, LazyPlan, Member, Name, Names, Object, Plan, Role, Steering, Tie,
};
use crate::schema::{self, Field, Hook, Shape};

/// Plans an object with the `declared` fields.
pub(super) fn object(declared: &[Field], role: Role, outer: &Outer) -> Object {
    // Which keys an untagged variant has decides which variant serde builds.
    let shows_every_key = outer.is_within_opaque || outer.earlier_variants.is_some();
    let (mut keys, mut aliases, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    let (mut fields, mut members, mut flattened_hooks) = (Vec::new(), Vec::new(), Vec::new());
    for field in declared {
        let offset = fields.len();
        // The inner struct's fields join this object's from `offset` on, so every index that refers
        // to one of them is shifted by that much.
        if field.is_flattened()
            && let Plan {
                expects: Expect::Object(inner),
                hooks,
                ..
            } = Plan::in_arena(field.shape, outer.is_within_opaque, outer.arena)
        {
            let flattened = Flattened {
                offset: offset as u32,
                object: inner,
            };
            keys.extend(inner.keys.iter());
            hidden.extend(&inner.hidden);
            aliases.extend(
                inner
                    .keys
                    .aliases()
                    .iter()
                    .map(|&(alias, index)| (alias, offset + index)),
            );
            fields.extend(inner.fields.iter().map(|field| LazyPlan {
                is_none_if_absent: field.is_none_if_absent && !shows_every_key,
                is_within_opaque: field.is_within_opaque,
                ..lazy_plan(field.shape, outer)
            }));
            let shifted = |&(nested, hook): &(Flattened, Hook)| {
                (
                    Flattened {
                        offset: flattened.offset + nested.offset,
                        ..nested
                    },
                    hook,
                )
            };
            flattened_hooks.extend(
                inner
                    .flattened_hooks
                    .iter()
                    .map(shifted)
                    .chain(hooks.iter().map(|&hook| (flattened, hook))),
            );
            members.push(Member::Flattened(flattened));
        } else {
            keys.push(field.key);
            aliases.extend(field.aliases().iter().map(|&alias| (alias, offset)));
            let has_default = field.serde.is_some_and(|serde| serde.has_default);
            // With `serde(default)`, an absent key would give the default in place of `None`.
            let is_none_if_absent =
                is_plain_option(field.shape) && !has_default && !shows_every_key;
            fields.push(LazyPlan {
                is_none_if_absent,
                ..lazy_plan(field.shape, outer)
            });
            members.push(Member::Field(offset as u32));
        }
    }
    // An empty list tells a cursor that each field is simply at its declared index.
    if !declared.iter().any(Field::is_flattened) {
        members.clear();
    }
    Object {
        built_keys: keys.clone(),
        keys_with_colons: keys.iter().copied().map(Name::key_with_colon).collect(),
        hidden,
        keys: Names::new(keys, aliases),
        fields,
        members,
        flattened_hooks,
        role,
        leaves_out: declared.iter().any(Field::is_left_out),
        branch: None,
        steering: Steering::default(),
    }
}

/// Plans a `Cited`, whose fields are the quote and then the value.
pub(super) fn cited(shape: &schema::Object, outer: &Outer) -> Object {
    let mut cited = object(shape.fields, Role::Cited, outer);
    cited.built_keys.push("span");
    // Under `verbatim`, the value must be in its own quote, and not just somewhere in the source.
    if outer.tie != Tie::None {
        cited.fields[1] = tied_plan(shape.fields[1].shape, Tie::InQuote, outer);
    }
    cited
}

/// Whether it is an `Option` that serde's own code reads, and not one inside a newtype.
fn is_plain_option(shape: &Shape) -> bool {
    match &shape.kind {
        schema::Kind::Optional(_) | schema::Kind::OptionalAsList(_) => true,
        schema::Kind::Noted(noted) => !noted.is_opaque && is_plain_option(noted.inner),
        schema::Kind::Deferred(deferred) => is_plain_option(deferred.target()),
        _ => false,
    }
}
