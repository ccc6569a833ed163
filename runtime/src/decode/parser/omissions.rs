//! The `Option`s that a reply leaves out, and the strings that may have swallowed them.

use std::collections::{BTreeMap, BTreeSet};

use super::swallowed;
use crate::decode::plan::Object;
use crate::decode::tree::{Node, Span, Tree};

/// A field that was left out of one object or more.
pub(in crate::decode) struct Omission {
    object: &'static Object,
    index: usize,
    /// Where it first happened.
    pub path: String,
}

impl Omission {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.object.keys.spellings(self.index)
    }
}

/// The fields that were left out. Each is recorded once, so the type bounds how many there are.
#[derive(Default)]
pub(in crate::decode) struct Omissions {
    all: Vec<Omission>,
    known: BTreeSet<(usize, usize)>,
}

impl Omissions {
    pub fn all(&self) -> &[Omission] {
        &self.all
    }

    pub(super) fn record(
        &mut self,
        object: &'static Object,
        index: usize,
        path: impl FnOnce() -> String,
    ) {
        if self
            .known
            .insert((std::ptr::from_ref(object).addr(), index))
        {
            self.all.push(Omission {
                object,
                index,
                path: path(),
            });
        }
    }
}

/// The finished strings that could give a key a value, as `"late, eta=3"` does. Each is searched
/// once for each key, however many objects are around it.
#[derive(Default)]
pub(super) struct SuspectStrings {
    /// How many of the tree's finished nodes have been looked at.
    seen: usize,
    /// Each with its place among the finished nodes.
    strings: Vec<(u32, Span)>,
    searches: BTreeMap<&'static str, Search>,
}

#[derive(Default)]
struct Search {
    /// How many of the strings have been searched.
    searched: usize,
    /// The place of the last one that has the name.
    last_place: Option<u32>,
}

impl SuspectStrings {
    /// Passes over the nodes that `tree` has so far.
    pub fn after(tree: &Tree) -> Self {
        Self {
            seen: tree.finished.len(),
            ..Self::default()
        }
    }

    /// Takes in the nodes that have been finished since the last call.
    pub fn catch_up(&mut self, tree: &Tree, text: &str) {
        for (place, node) in tree.finished.iter().enumerate().skip(self.seen) {
            each_suspect(tree, text, node, &mut |span| {
                self.strings.push((place as u32, span))
            });
        }
        self.seen = tree.finished.len();
    }

    /// Whether a string among the finished nodes from `start` on seems to give `name` a value.
    pub fn any_names(&mut self, tree: &Tree, text: &str, start: u32, name: &'static str) -> bool {
        // The strings are in order, so if the last one is before `start`, all are.
        if self.strings.last().is_none_or(|&(place, _)| place < start) {
            return false;
        }
        let search = self.searches.entry(name).or_default();
        let mut unsearched = self.strings[search.searched..].iter();
        // Only the last match matters, since every question is about the nodes from some place on.
        let found =
            unsearched.rfind(|(_, span)| swallowed::names_field(span.of(text, &tree.copied), name));
        search.last_place = found.map(|&(place, _)| place).or(search.last_place);
        search.searched = self.strings.len();
        search.last_place.is_some_and(|place| place >= start)
    }
}

/// Visits `node` if it is a string that could give a key a value. A long list's items are not among
/// the finished nodes, so they are visited with their list.
pub(super) fn each_suspect(tree: &Tree, text: &str, node: &Node, visit: &mut impl FnMut(Span)) {
    match *node {
        Node::Text(span, _)
            if span
                .of(text, &tree.copied)
                .contains(swallowed::AFTER_A_NAME) =>
        {
            visit(span)
        }
        Node::List { long_list: 1.., .. } => tree
            .children(node)
            .iter()
            .for_each(|item| each_suspect(tree, text, item, visit)),
        _ => {}
    }
}
