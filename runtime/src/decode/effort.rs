//! What it takes serde to build a value of a recursive type.
//!
//! serde builds by recursion, and copies the content of an untagged enum once for each such enum
//! around it. So a short reply can need more stack than a thread has, or very many copies.

use super::tree::{Node, Packing, Tree};

/// The stack that serde's code takes for one object or list, and for each field of an object.
/// These are several times what a debug build was seen to use.
const STACK_FOR_A_LEVEL: usize = 16 << 10;
const STACK_FOR_A_FIELD: usize = 2 << 10;
/// Any thread is taken to have this much to spare.
const SPARE_STACK: usize = 128 << 10;

#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    /// How many values it holds, with itself.
    values: usize,
    /// How many values serde copies or reads again while it tries untagged variants.
    pub repeats: usize,
    /// How many keys and values a copy of what it holds has.
    size: usize,
    /// The most keys and values that serde's copies hold at one time.
    copies: usize,
    /// The same without the outermost copy.
    pub nested_copies: usize,
    stack_bytes: usize,
}

impl Effort {
    pub fn of(tree: &Tree, node: &Node) -> Self {
        let (mut inside, children) = (Self::default(), tree.children(node));
        let (fields, tries) = match *node {
            Node::Object {
                object,
                packing: Packing::NONE,
                ..
            } => {
                children[..object.fields.len()]
                    .iter()
                    .for_each(|field| inside.add(tree, field));
                (object.fields.len(), object.steering.tries)
            }
            Node::Object {
                object, packing, ..
            } => {
                packing
                    .unpack(children)
                    .take(object.fields.len())
                    .flatten()
                    .for_each(|field| inside.add(tree, &field));
                (object.fields.len(), object.steering.tries)
            }
            Node::List { traits, .. } => {
                children.iter().for_each(|item| inside.add(tree, item));
                (0, usize::from(traits.is_untagged()))
            }
            _ => {
                return Self {
                    values: 1,
                    ..inside
                };
            }
        };
        // `tries` is above zero for a variant of an untagged enum, whose content serde copies.
        let size = inside.size + fields;
        Self {
            values: inside.values + 1,
            size,
            copies: inside.copies + if tries > 0 { size } else { 0 },
            nested_copies: if tries > 0 {
                inside.copies
            } else {
                inside.nested_copies
            },
            repeats: match tries {
                0 => inside.repeats,
                // Each try reads everything inside again, so nested enums multiply.
                tries => inside
                    .repeats
                    .saturating_add(inside.values)
                    .saturating_mul(tries),
            },
            stack_bytes: inside.stack_bytes + STACK_FOR_A_LEVEL + fields * STACK_FOR_A_FIELD,
        }
    }

    fn add(&mut self, tree: &Tree, child: &Node) {
        let child = Self::of(tree, child);
        self.values += child.values;
        self.size += child.size + 1;
        // A child's copy is freed before the next one is made.
        self.copies = self.copies.max(child.copies);
        self.nested_copies = self.nested_copies.max(child.nested_copies);
        self.repeats = self.repeats.saturating_add(child.repeats);
        self.stack_bytes = self.stack_bytes.max(child.stack_bytes);
    }

    /// Runs `build` on this thread's stack if enough of it is left, and otherwise on a new one.
    #[inline]
    pub fn on_enough_stack(self, build: &mut dyn FnMut()) {
        if self.stack_bytes <= SPARE_STACK {
            build();
        } else {
            stacker::maybe_grow(self.stack_bytes, self.stack_bytes + SPARE_STACK, build);
        }
    }
}
