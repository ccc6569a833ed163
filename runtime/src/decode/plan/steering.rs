//! Leads serde straight to the untagged variant that was parsed.
//!
//! serde tries each variant in turn on a copy of the object, and learns that a field is missing only
//! after it has built all the others. If those hold the same enum again, that takes exponential time.
//! So serde is first shown something on which each earlier variant fails at once.
//!
//! With `A { a: u8, inner: Vec<Self> }` before `B { b: u8, inner: Vec<Self> }`, the reply
//! `{"inner": [..], "b": 1}` is shown as `{"a": DECOY, "b": 1, "inner": [..]}`. `A` fails on the
//! decoy, and `B` passes over it as an unknown key.

use crate::schema::{Class, Field, Kind, Noted, Object, Shape, reads_key};

#[derive(Default)]
pub(in crate::decode) struct Steering {
    /// Keys of earlier variants, to be shown first with a value that no type reads.
    pub decoys: Vec<&'static str>,
    /// Keys that an earlier variant would descend into, to be shown last.
    pub late_keys: Vec<&'static str>,
    /// How many variants may still read the whole object, with its own. Zero outside untagged enums.
    pub tries: usize,
}

impl Steering {
    /// How to get past the `earlier` variants to `own`. If `is_opaque`, code of the user's may see
    /// what serde is shown, and would take a decoy for a part of the reply.
    pub fn past(earlier: &[&'static Shape], own: &'static Object, is_opaque: bool) -> Self {
        let mut steering = Self {
            tries: 1,
            ..Self::default()
        };
        let own_fields = merged_fields(own);
        let takes_decoys = !is_opaque && ignores_unknown_keys(own);
        for rival in earlier {
            match &rival.without_wrappers_or_options().kind {
                Kind::Object(rival) => steering.get_past(rival, own, &own_fields, takes_decoys),
                // serde reads a label from `{"label": null}`, and with `serde(other)` from any lone
                // key. It never does so from two keys, and no field's key holds a quote.
                Kind::Labels(_) if takes_decoys && own_fields.len() == 1 => {
                    steering.decoys.push("\"")
                }
                _ => {}
            }
        }
        steering
    }

    pub fn is_needed(&self) -> bool {
        !self.decoys.is_empty() || !self.late_keys.is_empty()
    }

    /// Makes serde fail quickly on `rival`, which is a variant that it tries before `own`.
    fn get_past(
        &mut self,
        rival: &'static Object,
        own: &Object,
        own_fields: &[&'static Field],
        takes_decoys: bool,
    ) {
        let is_shared = |field: &Field| reads_key(rival, field.key, usize::MAX);
        let holds_more =
            |field: &Field| Class::sent_by(field.shape).meets(Class::OBJECT.or(Class::LIST));
        // These are the objects and lists that serde would build for `rival` before it fails.
        let descents: Vec<_> = own_fields
            .iter()
            .filter(|field| is_shared(field) && holds_more(field))
            .collect();
        // serde fails at once only on a struct's own fields. It keeps those of flattened ones for later.
        let mut foreign = rival
            .fields
            .iter()
            .filter(|field| !field.is_flattened() && !reads_key(own, field.key, usize::MAX));
        // A field that code of the user's reads may be optional, whatever its schema says.
        let may_fit = foreign.clone().any(|field| is_opaque(field.shape));
        // `rival` fails cheaply by itself.
        if descents.is_empty() && !may_fit {
            return;
        }

        let surest = foreign.clone().find(|field| !is_opaque(field.shape));
        let stops_at_unknown_key =
            rival.denies_unknown && !rival.fields.iter().any(Field::is_flattened);
        // With `deny_unknown_fields`, `rival` fails at the first key that it lacks. It is enough to
        // show the costly keys after that one.
        if stops_at_unknown_key
            && own_fields
                .iter()
                .any(|field| !is_shared(field) && !holds_more(field))
        {
            self.late_keys
                .extend(descents.iter().map(|field| field.key));
            return;
        }
        // A key that only `rival` has is shown first, with a value that it cannot read.
        let decoy = surest.or_else(|| foreign.next()).filter(|_| takes_decoys);
        self.decoys.extend(
            decoy
                .map(|field| field.key)
                .filter(|key| !self.decoys.contains(key)),
        );
        // If nothing surely stops `rival`, `Effort` must count on one more reading of the object.
        let is_stopped = takes_decoys && surest.is_some();
        self.tries += usize::from(!descents.is_empty() && !is_stopped);
    }
}

/// The fields of `object`, with those of flattened structs in their place.
fn merged_fields(object: &'static Object) -> Vec<&'static Field> {
    object
        .fields
        .iter()
        .flat_map(|field| field.flattened().map_or_else(|| vec![field], merged_fields))
        .collect()
}

fn ignores_unknown_keys(object: &Object) -> bool {
    let ignores = |field: &Field| {
        field
            .flattened()
            .is_none_or(|inner| !is_opaque(field.shape) && ignores_unknown_keys(inner))
    };
    !object.denies_unknown && object.fields.iter().all(ignores)
}

fn is_opaque(shape: &'static Shape) -> bool {
    std::iter::successors(Some(shape), |shape| shape.inside_wrapper_or_option()).any(|shape| {
        matches!(
            shape.kind,
            Kind::Noted(Noted {
                is_opaque: true,
                ..
            })
        )
    })
}
