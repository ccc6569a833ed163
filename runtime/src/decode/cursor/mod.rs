//! Reads a tree from any place in it, without a type.

mod serialize;

use super::effort::Effort;
use super::plan::{Expect, Flattened, Member, Object, Plan};
use super::reader::{ParsedReply, Reader};
use super::tree::{Node, Packing, Span, Status, Tree};
use super::written::Written;
use crate::schema::{Class, Shape};

/// A place in a tree, with no type.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub(super) tree: &'a Tree,
    reply: &'a str,
    pub(super) node: Node,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn new(tree: &'a Tree, reply: &'a str, node: Node) -> Self {
        Self { tree, reply, node }
    }

    /// The field or item number `index`. The fields of flattened structs are counted one by one.
    pub(super) fn child(self, index: usize) -> Self {
        let children = self.tree.children(&self.node);
        let node = match self.node {
            Node::Object { packing, .. } if packing != Packing::NONE => {
                packed_field(packing, children, index)
            }
            _ => children.get(index).copied().unwrap_or(Node::Missing),
        };
        Self { node, ..self }
    }

    /// A struct that is flattened into this one.
    pub(super) fn flattened(self, flattened: Flattened) -> Self {
        let Node::Object {
            first,
            status,
            packing,
            ..
        } = self.node
        else {
            return self.missing();
        };
        let (first, packing) = packing.of_flattened(first, flattened.offset);
        Self {
            node: Node::Object {
                object: flattened.object,
                first,
                status,
                packing,
            },
            ..self
        }
    }

    #[inline]
    pub(super) fn missing(self) -> Self {
        Self {
            node: Node::Missing,
            ..self
        }
    }

    #[inline]
    pub(super) fn spanned(self, span: Span) -> &'a str {
        span.of(self.reply, &self.tree.copied)
    }

    /// A struct's field, by its place in the declaration.
    ///
    /// A view asks for every field. The common case cannot panic and calls nothing, so that the compiler
    /// drops the fields which the user does not read.
    #[inline(always)]
    pub fn member(self, index: usize) -> Self {
        let displaced;
        let node = *match self.node {
            Node::Object {
                object,
                first,
                status,
                packing: Packing::NONE,
            } if object.members.is_empty() => self.tree.child(first, status, index),
            Node::Object { object, .. } => {
                displaced = self.displaced_member(object, index);
                &displaced
            }
            _ => &Node::Missing,
        };
        Self { node, ..self }
    }

    /// A field of an object that is packed, or that has flattened structs in it.
    #[cold]
    fn displaced_member(self, object: &Object, index: usize) -> Node {
        match object.members.get(index) {
            None => self.child(index).node,
            Some(Member::Field(offset)) => self.child(*offset as usize).node,
            Some(Member::Flattened(flattened)) => self.flattened(*flattened).node,
        }
    }

    /// An object's keys and values, in the schema's order. Any other value has none.
    pub(super) fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        let object = match self.node {
            Node::Object {
                object, packing, ..
            } => Some(
                object
                    .keys
                    .iter()
                    .zip(packing.unpack(self.tree.children(&self.node)))
                    .zip(&object.fields),
            ),
            _ => None,
        };
        object
            .into_iter()
            .flatten()
            .map(move |((key, node), field)| {
                let node = node.unwrap_or_else(|| field.get().null());
                (key, Self { node, ..self })
            })
    }

    /// The entries of a map whose keys are whole, and whose values have something to show.
    fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.items().filter_map(|entry| {
            let (key, value) = (entry.child(0), entry.child(1));
            Some((
                key.text()
                    .filter(|_| key.status() == Status::Valid && value.class().is_some())?,
                value,
            ))
        })
    }

    /// What an object or a map has under `key`.
    pub(super) fn get(self, key: &str) -> Self {
        let found = match self.node {
            Node::List { traits, .. } if traits.is_map() => {
                self.entries().find(|(own, _)| *own == key)
            }
            _ => self
                .fields()
                .chain(self.settled_span().map(|span| ("span", span)))
                .find(|(own, _)| *own == key),
        };
        found.map_or(self.missing(), |(_, value)| value)
    }

    /// The items that have something to show.
    pub(super) fn items(self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.len()).map(move |index| self.child(index))
    }

    /// How many items have something to show.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self.node {
            Node::List {
                first,
                len: len @ 1..,
                status: Status::Open,
                ..
            } => {
                let last = self.tree.child(first, Status::Open, len as usize - 1);
                len as usize - usize::from(matches!(last, Node::Missing))
            }
            Node::List { len, .. } => len as usize,
            _ => 0,
        }
    }

    #[inline(always)]
    pub(crate) fn item(self, index: usize) -> Self {
        let node = *match self.node {
            Node::List { len, .. } if index >= len as usize => &Node::Missing,
            Node::List {
                first,
                status,
                long_list: 0,
                ..
            } => self.tree.child(first, status, index),
            Node::List {
                first, long_list, ..
            } => {
                let items = self.tree.long_lists.get(long_list as usize - 1);
                let item = items.and_then(|items| items.get(first as usize + index));
                item.unwrap_or(&Node::Missing)
            }
            _ => &Node::Missing,
        };
        Self { node, ..self }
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
            Node::Text(_, status) | Node::Object { status, .. } | Node::List { status, .. } => {
                status
            }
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

    /// What kind of JSON value it is, if it has anything to show.
    pub(super) fn class(self) -> Option<Class> {
        Some(match self.node {
            Node::Missing | Node::Invalid(_) | Node::Decoy => return None,
            Node::Null | Node::Omitted(_) => Class::NULL,
            Node::Boolean(_) => Class::BOOLEAN,
            Node::U64(_)
            | Node::I64(_)
            | Node::Wide(_)
            | Node::F32(_)
            | Node::F64(_)
            | Node::Digits { .. } => Class::NUMBER,
            Node::Text(..) | Node::Respelled { .. } | Node::Label(..) => Class::STRING,
            Node::List { .. } => Class::LIST,
            Node::Object { .. } => Class::OBJECT,
        })
    }

    /// Which branch of the untagged enum `shape` this value is.
    pub fn untagged_branch(self, shape: &'static Shape) -> Option<usize> {
        let Expect::Union(union) = &Plan::of(shape).expects else {
            return None;
        };
        let class = self.class()?;
        let mut branches = union
            .branches
            .iter()
            .filter(|branch| branch.plan.takes().meets(class));
        // The same variant can have several plans, so objects are compared by their keys.
        let branch = branches.find(|branch| match (&branch.plan.expects, self.node) {
            (Expect::Object(known), Node::Object { object, .. }) => {
                known.keys.iter().eq(object.keys.iter())
            }
            _ => true,
        });
        branch.map(|branch| branch.index)
    }

    /// Lends the value to serde, on a stack that is large enough for it.
    #[inline]
    pub(crate) fn read<R>(self, read: impl FnOnce(Reader<'_, '_>) -> R) -> R {
        self.read_with_effort(self.effort(), read)
    }

    /// Like [`Self::read`], for a caller that has [`Self::effort`] at hand.
    #[inline]
    pub(super) fn read_with_effort<R>(
        self,
        effort: Effort,
        read: impl FnOnce(Reader<'_, '_>) -> R,
    ) -> R {
        let parsed = ParsedReply {
            reply: self.reply,
            tree: self.tree,
        };
        let (mut read, mut result) = (Some(read), None);
        // Behind `dyn`, the code that changes stacks is compiled once and not for each type.
        effort.on_enough_stack(&mut || {
            result = read
                .take()
                .map(|read| read(Reader::new(&parsed, &self.node)))
        });
        result.expect("the closure is run once")
    }

    /// What building the value takes. Only a recursive type lets a reply make that large.
    #[inline]
    pub(super) fn effort(self) -> Effort {
        if self.tree.is_recursive {
            Effort::of(self.tree, &self.node)
        } else {
            Effort::default()
        }
    }

    /// JSON that is the same for equal values, however they were written.
    pub(crate) fn canonical(self) -> String {
        Written::whole(self).json()
    }

    /// Whether two valid values are equal.
    pub(super) fn is_same_as(self, other: Self) -> bool {
        match (self.node, other.node) {
            (Node::Object { .. }, Node::Object { .. }) => {
                self.fields().count() == other.fields().count()
                    && self
                        .fields()
                        .zip(other.fields())
                        .all(|(ours, theirs)| ours.0 == theirs.0 && ours.1.is_same_as(theirs.1))
            }
            (Node::List { .. }, Node::List { .. }) => {
                self.len() == other.len()
                    && self
                        .items()
                        .zip(other.items())
                        .all(|(ours, theirs)| ours.is_same_as(theirs))
            }
            (Node::Object { .. } | Node::List { .. }, _)
            | (_, Node::Object { .. } | Node::List { .. }) => false,
            (Node::Null, Node::Null) | (Node::Omitted(_), Node::Omitted(_)) => true,
            // A key that is left out differs from one that is null, although both are written
            // alike.
            (Node::Omitted(_), _) | (_, Node::Omitted(_)) => false,
            _ => self.canonical() == other.canonical(),
        }
    }
}

#[cold]
fn packed_field(packing: Packing, fields: &[Node], index: usize) -> Node {
    packing
        .unpack(fields)
        .nth(index)
        .flatten()
        .unwrap_or(Node::Null)
}
