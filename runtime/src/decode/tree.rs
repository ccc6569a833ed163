//! A reply's values, normalised, in flat lists.
//!
//! An object's fields lie side by side in schema order, whatever order they came in, and so do a
//! list's items. They are filled in on a stack while their parent is open, and then move to a place
//! of exactly their size. So the tree never takes much more than eight times the reply.

use std::str::FromStr;

use super::plan::{Labels, Object};

/// One value. An object or a list refers to its fields or items by the place of the `first`, which
/// is among the slots while it is open, and among the finished nodes after that.
#[derive(Clone, Copy)]
pub(super) enum Node {
    /// Nothing to show yet.
    Missing,
    /// A value that broke the schema, with its JSON if it was a scalar.
    Invalid(
        #[cfg_attr(
            not(feature = "__client"),
            expect(dead_code, reason = "only a retry compares replies")
        )]
        Span,
    ),
    Null,
    Boolean(bool),
    U64(u64),
    I64(i64),
    /// The digits of an integer beyond 64 bits.
    Wide(Span),
    F32(f32),
    F64(f64),
    /// A float that is looked for in the source. It keeps its digits, since its type may not hold them all.
    Digits {
        written: Span,
        is_single: bool,
    },
    Text(Span, Status),
    /// A string as the model wrote it, directly followed by `len` bytes that spell it for serde.
    Respelled {
        written: Span,
        len: u16,
    },
    Label(&'static Labels, u32),
    Object {
        object: &'static Object,
        first: u32,
        status: Status,
        packing: Packing,
    },
    List {
        first: u32,
        len: u32,
        status: Status,
        traits: ListTraits,
        /// Its place in [`Tree::long_lists`] counted from one, or zero if it is not kept there.
        long_list: u32,
    },
    /// This many fields in a row that were left out. Only a packed object has these, or one that leaves keys out.
    Omitted(u32),
    /// A value that no type reads. Only serde is ever shown one: see `plan::Steering`.
    Decoy,
}

/// The float that the digits of a [`Node::Digits`] stand for.
pub(super) fn float<F: FromStr>(digits: &str) -> F {
    digits
        .parse()
        .ok()
        .expect("the parser has read these digits as a float")
}

/// Whether an object's fields are packed, with each run of omitted ones in a single node.
///
/// Zero means that they are not. Otherwise it is one more than the number of fields to pass over,
/// because a flattened struct begins somewhere among its parent's fields.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Packing(u16);

impl Packing {
    pub const NONE: Self = Self(0);
    const WHOLE: Self = Self(1);

    /// Where the fields begin for a flattened struct that is `offset` fields into an object.
    pub fn of_flattened(self, first: u32, offset: u32) -> (u32, Self) {
        if self == Self::NONE {
            (first + offset, self)
        } else {
            (first, Self(self.0 + offset as u16))
        }
    }

    /// One node for each field in `nodes`, where `None` is a field that was left out.
    pub fn unpack(self, nodes: &[Node]) -> impl Iterator<Item = Option<Node>> {
        let fields = nodes.iter().flat_map(|node| match *node {
            Node::Omitted(count) => std::iter::repeat_n(None, count as usize),
            given => std::iter::repeat_n(Some(given), 1),
        });
        fields.skip(usize::from(self.0.saturating_sub(1)))
    }
}

/// What a list's node has to know of its plan. The node has no room for a pointer to the plan
/// itself.
#[derive(Clone, Copy)]
pub(super) struct ListTraits(u8);

impl ListTraits {
    const MAP: u8 = 1;
    const UNORDERED: u8 = 1 << 1;
    const UNTAGGED: u8 = 1 << 2;
    const SHOWN_AS_OBJECT: u8 = 1 << 3;

    /// A list in order that is neither a map nor a variant.
    pub const PLAIN: Self = Self(0);
    /// A map that is shown as a JSON object even while it is partial.
    pub const JSON_OBJECT: Self = Self(Self::MAP | Self::UNORDERED | Self::SHOWN_AS_OBJECT);

    pub fn new(is_map: bool, is_unordered: bool, is_untagged: bool) -> Self {
        let bit = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
        Self(
            bit(is_map, Self::MAP)
                | bit(is_unordered, Self::UNORDERED)
                | bit(is_untagged, Self::UNTAGGED),
        )
    }

    /// The items are the entries of a map.
    #[inline]
    pub fn is_map(self) -> bool {
        self.0 & Self::MAP != 0
    }

    /// The type that holds the items forgets their order.
    pub fn is_unordered(self) -> bool {
        self.0 & Self::UNORDERED != 0
    }

    pub fn is_json_object(self) -> bool {
        self.0 & Self::SHOWN_AS_OBJECT != 0
    }

    /// The list is a variant of an untagged enum.
    pub fn is_untagged(self) -> bool {
        self.0 & Self::UNTAGGED != 0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Open,
    Valid,
    /// Finished, with a violation in it.
    Faulty,
}

/// A range of the reply or, for text that had to be rewritten, of [`Tree::copied`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    /// The bit of `start` which says that the span is in the copied text.
    const COPIED: u32 = 1 << 31;
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    pub fn in_reply(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            len: (end - start) as u32,
        }
    }

    #[inline(always)]
    pub fn in_copied(start: usize, end: usize) -> Self {
        Self {
            start: start as u32 | Self::COPIED,
            len: (end - start) as u32,
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn followed_by(self, len: u16) -> Self {
        Self {
            start: self.start + self.len,
            len: len.into(),
        }
    }

    #[inline(always)]
    pub fn of<'a>(self, reply: &'a str, copied: &'a str) -> &'a str {
        self.get(reply, copied).expect("a span lies in its text")
    }

    /// Like [`Self::of`]. It has no code for a panic, and so is small enough to be inlined for each field.
    #[inline(always)]
    pub fn get<'a>(self, reply: &'a str, copied: &'a str) -> Option<&'a str> {
        let start = (self.start & !Self::COPIED) as usize;
        let is_copied = self.start & Self::COPIED != 0;
        let text = if is_copied { copied } else { reply };
        text.get(start..start + self.len())
    }
}

#[derive(Default)]
pub(super) struct Tree {
    /// The fields and items of the objects and lists that are still open, outermost first.
    pub slots: Vec<Node>,
    /// The fields and items of those that have closed.
    pub finished: Vec<Node>,
    /// The items of each long list, which would take twice the room while they were copied.
    pub long_lists: Vec<Vec<Node>>,
    /// Text that is not in the reply as it stands, such as a string with its escapes undone.
    pub copied: String,
    /// The type can contain itself, so the reply alone decides how deep a value is.
    pub is_recursive: bool,
    /// Some quote is in the source more than once, and the rest of the reply decides its place.
    pub has_unsettled_spans: bool,
    /// Where the latest quote was first placed.
    pub last_quote: Option<usize>,
}

/// From this many nodes on, memory matters more than the cost of growing often.
pub(super) const MANY_NODES: usize = 1 << 12;

const FEW_SLOTS: usize = 8;

impl Tree {
    pub fn copy(&mut self, text: &str) -> Span {
        let start = self.copied.len();
        self.copied.push_str(text);
        Span::in_copied(start, self.copied.len())
    }

    /// Adds `count` empty slots, and gives the first.
    #[inline(always)]
    pub fn add_slots(&mut self, count: usize) -> u32 {
        let first = self.slots.len();
        make_room(&mut self.slots, count.max(FEW_SLOTS));
        if count == 1 {
            self.slots.push(Node::Missing);
        } else if count <= FEW_SLOTS {
            // Writing a fixed number is quicker than a loop, even if some are then dropped.
            self.slots.extend_from_slice(&[Node::Missing; FEW_SLOTS]);
            self.slots.truncate(first + count);
        } else {
            self.slots.resize(first + count, Node::Missing);
        }
        first as u32
    }

    /// Moves the slots from `first` on to the finished nodes, and gives their new place.
    #[inline(always)]
    pub fn finish_slots(&mut self, first: u32) -> u32 {
        let (place, slots) = (self.finished.len(), &self.slots[first as usize..]);
        make_room(&mut self.finished, slots.len());
        self.finished.extend_from_slice(slots);
        self.slots.truncate(first as usize);
        place as u32
    }

    /// Like [`Self::finish_slots`], for an object whose omitted fields are each an `Omitted(1)`.
    pub fn finish_with_omissions(
        &mut self,
        first: u32,
        omitted: usize,
        object: &Object,
    ) -> (u32, Packing) {
        let fields = self.slots.len() - first as usize;
        // A field that is given takes at least six bytes of the reply, which pay for three nodes.
        if omitted <= 2 * (fields - omitted) || fields >= usize::from(u16::MAX) {
            // Few enough are omitted for each to keep a node, which is quicker to read.
            let fields = self.slots[first as usize..].iter_mut().zip(&object.fields);
            for (slot, _) in fields.filter(|(slot, field)| {
                matches!(slot, Node::Omitted(_)) && !field.get().is_left_out
            }) {
                *slot = Node::Null;
            }
            return (self.finish_slots(first), Packing::NONE);
        }
        // Rows such as `{"a":1}` for a struct with 50 optional fields would take far more memory
        // than the reply. So each run of omitted fields becomes one node.
        let place = self.finished.len();
        make_room(&mut self.finished, fields);
        for node in self.slots.drain(first as usize..) {
            match (node, self.finished[place..].last_mut()) {
                (Node::Omitted(_), Some(Node::Omitted(run))) => *run += 1,
                _ => self.finished.push(node),
            }
        }
        (place as u32, Packing::WHOLE)
    }

    /// Like [`Self::finish_slots`], for a list. It gives the node's `first` and `long_list`.
    #[inline(always)]
    pub fn finish_items(&mut self, first: u32) -> (u32, u32) {
        if self.slots.len() - (first as usize) < MANY_NODES {
            (self.finish_slots(first), 0)
        } else {
            self.finish_long_list(first as usize)
        }
    }

    #[cold]
    fn finish_long_list(&mut self, first: usize) -> (u32, u32) {
        // Whichever part of the stack is shorter is the one that is copied.
        let (mut items, start) = if first < self.slots.len() / 2 {
            // The stack itself becomes the list's storage, and the few slots below the list move to
            // a new stack.
            let below = self.slots[..first].to_vec();
            (std::mem::replace(&mut self.slots, below), first)
        } else {
            (self.slots.split_off(first), 0)
        };
        items.shrink_to_fit();
        self.long_lists.push(items);
        (start as u32, self.long_lists.len() as u32)
    }

    /// Field or item number `index` of a parent with this `status`, unless that is packed or a long list.
    #[inline(always)]
    pub fn child(&self, first: u32, status: Status, index: usize) -> &Node {
        let place = (first as usize).wrapping_add(index);
        let node = if status == Status::Open {
            self.slots.get(place)
        } else {
            // A display mostly follows the newest value, whose parents are all open.
            std::hint::cold_path();
            self.finished.get(place)
        };
        node.unwrap_or(&Node::Missing)
    }

    /// The nodes from the first field or item of `parent` on. For a list, the slice ends with its
    /// last item. For an object, it may go on past its fields.
    #[inline(always)]
    pub fn children(&self, parent: &Node) -> &[Node] {
        match *parent {
            Node::Object {
                first,
                status: Status::Open,
                ..
            } => &self.slots[first as usize..],
            Node::Object { first, .. } => &self.finished[first as usize..],
            Node::List {
                first,
                len,
                status,
                long_list,
                ..
            } => {
                let nodes = match (status, long_list) {
                    (Status::Open, _) => &self.slots,
                    (_, 0) => &self.finished,
                    (_, number) => &self.long_lists[number as usize - 1],
                };
                &nodes[first as usize..][..len as usize]
            }
            _ => &[],
        }
    }
}

#[inline(always)]
pub(super) fn make_room(nodes: &mut Vec<Node>, count: usize) {
    #[cold]
    fn grow(nodes: &mut Vec<Node>, count: usize) {
        let len = nodes.len();
        // A short vector doubles, and a long one grows by a quarter.
        nodes.reserve_exact(count + if len < MANY_NODES { len } else { len / 4 });
    }
    if nodes.capacity() - nodes.len() < count {
        grow(nodes, count);
    }
}

/// `push_str` for a few bytes. A copy of unknown length is a call, which costs more than the copy.
#[inline(always)]
pub(super) fn append(text: &mut String, piece: &str) {
    // The arms look alike, but in each of the first four the compiler knows the length.
    match piece.len() {
        1 => text.push_str(piece),
        2 => text.push_str(piece),
        3 => text.push_str(piece),
        4 => text.push_str(piece),
        _ => text.push_str(piece),
    }
}
