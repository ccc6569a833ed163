//! Adds a value that came as JSON text in a string to the tree, as if the reply had held it.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::exact::loses_digits;
use super::plan::{self, Plan};
use super::tree::{ListTraits, Node, Packing, Status, Tree};
use crate::schema::{Field, Kind, Object, Shape, StructuredOutput};

/// Only its keys are used.
const ENTRY: &Shape = &Shape::new(Kind::Object(Object::with_keys(
    &[
        Field::bare("key", String::SHAPE),
        Field::bare("value", String::SHAPE),
    ],
    r#""key","value""#,
)));

impl Tree {
    /// The node for `json`, or else words for what was found instead.
    pub(super) fn add_json_text(&mut self, json: &str) -> Result<Node, &'static str> {
        // Without its escaped backslashes and quotes, every second piece between quotes is a string.
        let unescaped = json.replace(r"\\", "").replace(r#"\""#, "");
        // serde_json would round such an integer to a float without a word.
        if numbers(&unescaped).any(loses_digits) {
            return Err("an integer that does not fit 64 bits");
        }
        let (mut reader, open_slots) = (serde_json::Deserializer::from_str(json), self.slots.len());
        let node = NodeBuilder {
            tree: self,
            numbers: &mut numbers(&unescaped),
        }
        .deserialize(&mut reader)
        .and_then(|node| reader.end().map(|()| node));
        // An error leaves the items of unfinished lists behind.
        self.slots.truncate(open_slots);
        // Only a repeated key is an error of the data, and not of its syntax.
        node.map_err(|error| {
            if error.is_data() {
                "an object with a key twice"
            } else {
                "text that is not JSON"
            }
        })
    }

    fn finish_list(&mut self, first: usize, traits: ListTraits) -> Node {
        let len = (self.slots.len() - first) as u32;
        let (first, long_list) = self.finish_items(first as u32);
        Node::List {
            first,
            len,
            status: Status::Valid,
            traits,
            long_list,
        }
    }
}

/// The numbers of JSON that has no escaped quotes, in order and as they are written.
fn numbers(json: &str) -> impl Iterator<Item = &str> {
    let is_separator =
        |character: char| !matches!(character, '0'..='9' | '.' | 'e' | 'E' | '+' | '-');
    json.split('"')
        .step_by(2)
        .flat_map(move |outside_strings| outside_strings.split(is_separator))
        // The `e` is the end of `true` or `false`.
        .filter(|word| !matches!(*word, "" | "e"))
}

/// Adds each value that serde_json reads to the tree.
struct NodeBuilder<'a, 'j> {
    tree: &'a mut Tree,
    /// The numbers that are still to come.
    numbers: &'a mut dyn Iterator<Item = &'j str>,
}

impl<'j> NodeBuilder<'_, 'j> {
    fn reborrow(&mut self) -> NodeBuilder<'_, 'j> {
        NodeBuilder {
            tree: self.tree,
            numbers: self.numbers,
        }
    }
}

impl<'de> DeserializeSeed<'de> for NodeBuilder<'_, '_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for NodeBuilder<'_, '_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Boolean(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        // Each number takes its digits from the list, so that a later float finds its own.
        self.numbers.next();
        Ok(Node::U64(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        self.numbers.next();
        Ok(Node::I64(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        // serde_json can be wrong in a float's last bit, so the digits are read again.
        let exact = self.numbers.next().and_then(|digits| digits.parse().ok());
        Ok(Node::F64(exact.unwrap_or(value)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(self.tree.copy(text), Status::Valid))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Node, A::Error> {
        let first = self.tree.slots.len();
        while let Some(item) = items.next_element_seed(self.reborrow())? {
            self.tree.slots.push(item);
        }
        Ok(self.tree.finish_list(first, ListTraits::PLAIN))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Node, A::Error> {
        let plan::Expect::Object(object) = &Plan::of(ENTRY).expects else {
            unreachable!("an entry is an object")
        };
        // The keys are not known to any plan, so the object is stored as a map is: a list of
        // entries.
        let (first, mut keys) = (self.tree.slots.len(), HashSet::new());
        while let Some(key) = entries.next_key::<String>()? {
            let entry = [
                Node::Text(self.tree.copy(&key), Status::Valid),
                entries.next_value_seed(self.reborrow())?,
            ];
            if !keys.insert(key) {
                return Err(de::Error::custom("a key comes twice"));
            }
            let first = self.tree.finished.len() as u32;
            self.tree.finished.extend(entry);
            self.tree.slots.push(Node::Object {
                object,
                first,
                status: Status::Valid,
                packing: Packing::NONE,
            });
        }
        Ok(self.tree.finish_list(first, ListTraits::JSON_OBJECT))
    }
}
