//! A reply's values, normalised, in one flat list.
//!
//! An object's fields lie side by side in schema order, whatever order they came in, and so do a
//! list's items. Any part is therefore one step from its parent.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::plan::{Kind, Labels, Member, Object, Plan};
use super::reader::{Reader, Source};
use crate::schema::{Class, Shape};

#[derive(Clone, Copy)]
pub(super) enum Node {
    /// Nothing to show yet.
    Missing,
    /// A value that broke the schema, with its JSON if it was a scalar.
    Invalid(#[cfg_attr(not(feature = "client"), expect(dead_code, reason = "only a retry compares replies"))] Span),
    Null,
    Boolean(bool),
    U64(u64),
    I64(i64),
    /// The digits of an integer beyond 64 bits.
    Wide(Span),
    F32(f32),
    F64(f64),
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
    },
    List {
        first: u32,
        len: u32,
        status: Status,
        is_map: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Open,
    Valid,
    /// Finished, with a violation in it.
    Faulty,
}

/// A range of the reply or, for text that had to be rewritten, of [`Tree::copied`].
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    const COPIED: u32 = 1 << 31;
    pub const EMPTY: Self = Self { start: 0, len: 0 };

    #[inline(always)]
    pub fn in_reply(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    #[inline(always)]
    pub fn in_copied(start: usize, end: usize) -> Self {
        Self { start: start as u32 | Self::COPIED, len: (end - start) as u32 }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn followed_by(self, len: u16) -> Self {
        Self { start: self.start + self.len, len: len.into() }
    }

    #[inline(always)]
    pub fn of<'a>(self, reply: &'a str, copied: &'a str) -> &'a str {
        let start = (self.start & !Self::COPIED) as usize;
        &(if self.start & Self::COPIED == 0 { reply } else { copied })[start..start + self.len()]
    }
}

#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    pub copied: String,
}

impl Tree {
    pub fn copy(&mut self, text: &str) -> Span {
        let start = self.copied.len();
        self.copied.push_str(text);
        Span::in_copied(start, self.copied.len())
    }

    #[inline]
    pub fn cursor<'a>(&'a self, reply: &'a str, node: Node) -> Cursor<'a> {
        Cursor { tree: self, reply, node }
    }
}

/// `push_str` for a few bytes. A copy of unknown length is a call, which costs more than the copy.
#[inline(always)]
pub(super) fn append(text: &mut String, piece: &str) {
    match piece.len() {
        1 => text.push_str(piece),
        2 => text.push_str(piece),
        3 => text.push_str(piece),
        4 => text.push_str(piece),
        _ => text.push_str(piece),
    }
}

/// A place in a tree, with no type.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tree: &'a Tree,
    reply: &'a str,
    pub(super) node: Node,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn at(self, slot: usize) -> Self {
        Self { node: self.tree.nodes.get(slot).copied().unwrap_or(Node::Missing), ..self }
    }

    #[inline]
    pub(super) fn missing(self) -> Self {
        Self { node: Node::Missing, ..self }
    }

    #[inline]
    pub(super) fn spanned(self, span: Span) -> &'a str {
        span.of(self.reply, &self.tree.copied)
    }

    /// A struct's field, by its place in the declaration.
    #[inline]
    pub fn member(self, index: usize) -> Self {
        let Node::Object { object, first, status } = self.node else { return self.missing() };
        match object.members.get(index) {
            None => self.at(first as usize + index),
            Some(Member::Field(offset)) => self.at((first + offset) as usize),
            Some(Member::Flattened(part)) => {
                Self { node: Node::Object { object: part.object, first: first + part.offset, status }, ..self }
            }
        }
    }

    pub(super) fn fields(self) -> impl Iterator<Item = (&'static str, Self)> {
        let object = match self.node {
            Node::Object { object, first, .. } => Some(object.keys.iter().zip(first as usize..)),
            _ => None,
        };
        object.into_iter().flatten().map(move |(key, slot)| (key, self.at(slot)))
    }

    /// How many items have something to show.
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self.node {
            Node::List { first, len: len @ 1.., .. } => {
                len as usize - usize::from(!self.at((first + len - 1) as usize).is_started())
            }
            _ => 0,
        }
    }

    #[inline]
    pub(crate) fn item(self, index: usize) -> Self {
        match self.node {
            Node::List { first, len, .. } if index < len as usize => self.at(first as usize + index),
            _ => self.missing(),
        }
    }

    #[inline]
    pub(crate) fn is_started(self) -> bool {
        !matches!(self.node, Node::Missing)
    }

    #[inline]
    pub(super) fn status(self) -> Status {
        match self.node {
            Node::Missing => Status::Open,
            Node::Invalid(_) => Status::Faulty,
            Node::Text(_, status) | Node::Object { status, .. } | Node::List { status, .. } => status,
            _ => Status::Valid,
        }
    }

    #[inline]
    pub(super) fn text(self) -> Option<&'a str> {
        match self.node {
            Node::Text(span, _) | Node::Respelled { written: span, .. } => Some(self.spanned(span)),
            Node::Label(labels, index) => Some(labels.names.get(index as usize)),
            _ => None,
        }
    }

    /// Whether it is the unit variant with this name.
    pub fn is_label(self, label: &str) -> bool {
        matches!(self.node, Node::Label(..)) && self.text() == Some(label)
    }

    /// Which branch of a tagged enum this value is, unless it is a plain label.
    #[inline]
    pub fn tagged_branch(self) -> Option<usize> {
        match self.node {
            Node::Object { object, .. } => object.branch,
            _ => None,
        }
    }

    /// Which branch of the untagged enum `shape` this value is.
    pub fn untagged_branch(self, shape: &'static Shape) -> Option<usize> {
        let Kind::Union(union) = &Plan::of(shape).kind else { return None };
        let class = match self.node {
            Node::Missing | Node::Invalid(_) => return None,
            Node::Null => Class::NULL,
            Node::Boolean(_) => Class::BOOLEAN,
            Node::U64(_) | Node::I64(_) | Node::Wide(_) | Node::F32(_) | Node::F64(_) => Class::NUMBER,
            Node::Text(..) | Node::Respelled { .. } | Node::Label(..) => Class::STRING,
            Node::List { .. } => Class::LIST,
            Node::Object { .. } => Class::OBJECT,
        };
        let mut branches = union.branches.iter().filter(|branch| branch.plan.takes().meets(class));
        let branch = branches.find(|branch| match (&branch.plan.kind, self.node) {
            (Kind::Object(known), Node::Object { object, .. }) => known.keys.iter().eq(object.keys.iter()),
            _ => true,
        });
        branch.map(|branch| branch.index)
    }

    /// Calls `visit` with each string and number within, as text.
    #[cfg(feature = "client")]
    pub(crate) fn each_scalar(self, visit: &mut dyn FnMut(&str)) {
        match (self.node, self.text()) {
            (Node::Label(..) | Node::Missing | Node::Null | Node::Boolean(_), _) => {}
            (_, Some(text)) => visit(text),
            (Node::Object { .. }, _) => self.fields().for_each(|(_, value)| value.each_scalar(visit)),
            (Node::List { .. }, _) => (0..self.len()).for_each(|index| self.item(index).each_scalar(visit)),
            (Node::Invalid(json), _) => visit(self.spanned(json).trim_matches('"')),
            _ => visit(self.canonical().trim_end_matches(".0")),
        }
    }

    /// Lends the value to serde.
    #[inline]
    pub(crate) fn read<R>(self, read: impl FnOnce(Reader<'_>) -> R) -> R {
        let source = Source { reply: self.reply, copied: &self.tree.copied, nodes: &self.tree.nodes };
        read(Reader::new(&source, &self.node))
    }

    /// JSON that is the same for equal values, however they were written.
    pub(crate) fn canonical(self) -> String {
        serde_json::to_string(&self).expect("a tree has only string keys and finite numbers")
    }
}

impl Serialize for Cursor<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.node {
            Node::Missing | Node::Invalid(_) | Node::Null => serializer.serialize_none(),
            Node::Boolean(value) => value.serialize(serializer),
            Node::U64(value) => value.serialize(serializer),
            Node::I64(value) => value.serialize(serializer),
            Node::F32(value) => value.serialize(serializer),
            Node::F64(value) => value.serialize(serializer),
            Node::Wide(digits) => match (self.spanned(digits).parse(), self.spanned(digits).parse()) {
                (Ok(unsigned), _) => serializer.serialize_u128(unsigned),
                (_, signed) => serializer.serialize_i128(signed.map_err(serde::ser::Error::custom)?),
            },
            Node::Text(..) | Node::Respelled { .. } | Node::Label(..) => {
                serializer.serialize_str(self.text().unwrap_or_default())
            }
            Node::List { .. } => serializer.collect_seq((0..self.len()).map(|index| self.item(index))),
            Node::Object { .. } => {
                let shown =
                    || self.fields().filter(|(_, value)| !matches!(value.node, Node::Missing | Node::Invalid(_)));
                let mut map = serializer.serialize_map(Some(shown().count()))?;
                shown().try_for_each(|(key, value)| map.serialize_entry(key, &value))?;
                map.end()
            }
        }
    }
}
