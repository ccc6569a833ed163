//! Finds an item that comes twice in a list, however the two are written.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use crate::decode::Cursor;
use crate::decode::plan::{Expect, Plan, TextChecks};
use crate::decode::tree::{Node, Status, float};
use crate::schema::Class;

/// Values are compared by a keyed 64-bit hash. Two of a million items collide in about one reply
/// of 40 million, and that costs a request, never a wrong value.
#[derive(Default)]
pub(super) struct Duplicates {
    keys: RandomState,
    /// The hash of each checked list within another, by its place. Without it, nested lists would be
    /// hashed once for each list around them.
    known: HashMap<(u32, u32), u64>,
}

impl Duplicates {
    /// `item_plan` is the plan of the list's items.
    pub fn any_in(&mut self, list: Cursor<'_>, item_plan: &'static Plan) -> bool {
        let mut seen = HashSet::new();
        let mut valid_items = list.items().filter(|item| item.status() == Status::Valid);
        list.len() > 1 && !valid_items.all(|item| seen.insert(self.hash(item, item_plan)))
    }

    fn hash(&mut self, value: Cursor<'_>, plan: &'static Plan) -> u64 {
        let mut hasher = self.keys.build_hasher();
        // Each sort of value begins with a number of its own, so that different sorts differ.
        match value.node {
            Node::Boolean(flag) => (0u8, flag).hash(&mut hasher),
            Node::U64(number) => (1u8, number).hash(&mut hasher),
            Node::I64(number) => (2u8, number).hash(&mut hasher),
            Node::Wide(digits) => (3u8, value.spanned(digits)).hash(&mut hasher),
            // Adding zero turns -0.0 into 0.0, which it equals.
            Node::F32(number) => (4u8, (number + 0.0).to_bits()).hash(&mut hasher),
            Node::F64(number) => (5u8, (number + 0.0).to_bits()).hash(&mut hasher),
            Node::Digits {
                written,
                is_single: true,
            } => {
                (4u8, (float::<f32>(value.spanned(written)) + 0.0).to_bits()).hash(&mut hasher);
            }
            Node::Digits {
                written,
                is_single: false,
            } => {
                (5u8, (float::<f64>(value.spanned(written)) + 0.0).to_bits()).hash(&mut hasher);
            }
            Node::Text(..) | Node::Respelled { .. } | Node::Label(..) => {
                hasher.write_u8(6);
                // A type that is parsed from text hashes its value, which makes two spellings of it
                // equal.
                let is_hashed = match &plan.followed_by(Class::STRING).expects {
                    Expect::Text(TextChecks {
                        parsed: Some(parsed),
                        ..
                    }) => value.read(|reader| (parsed.hash)(reader, &mut hasher)),
                    _ => false,
                };
                if !is_hashed {
                    value.text().hash(&mut hasher);
                }
            }
            Node::Object { object, .. } => {
                hasher.write_u8(7);
                for ((key, field), lazy_plan) in value.fields().zip(&object.fields) {
                    (key, self.hash(field, lazy_plan.get())).hash(&mut hasher);
                }
            }
            Node::List {
                first,
                long_list,
                traits,
                len,
                ..
            } if let Expect::List(list) = &plan.followed_by(Class::LIST).expects => {
                // An empty list has the place of the list after it.
                if let Some(&hash) = self.known.get(&(first, long_list)).filter(|_| len > 1) {
                    return hash;
                }
                let items = value.items().map(|item| self.hash(item, list.item.get()));
                if traits.is_unordered() {
                    // A sum does not depend on the order, so the sets `[1,2]` and `[2,1]` are
                    // equal.
                    (8u8, items.fold(0, u64::wrapping_add)).hash(&mut hasher);
                } else {
                    hasher.write_u8(9);
                    items.for_each(|item| hasher.write_u64(item));
                }
                if len > 1 && list.checks.is_unique {
                    self.known.insert((first, long_list), hasher.finish());
                }
            }
            _ => hasher.write_u8(10),
        }
        hasher.finish()
    }
}
