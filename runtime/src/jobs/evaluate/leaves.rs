//! Reads a value's JSON into a tree that holds only what is scored.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;
use serde_json::value::RawValue;

use super::comparison::{FieldOptions, Test};
use super::layout::{self, Layout, Members, layouts};
use super::number::Number;
use crate::schema::{Object, Shape};

/// Anything deeper is compared whole, as one leaf, which keeps the stack small.
const MOST_LEVELS: usize = 128;
/// Stands for a required value that `skip_serializing_if` has left out.
pub(super) const UNWRITTEN: &str = "(left out)";

/// A part of a value. Nulls are not in the tree, nor is anything else that has no leaf.
#[derive(Default)]
pub(super) struct Node {
    /// Parts that are equal, but for the order of their lists, have the same class.
    pub class: usize,
    /// How many leaves it has.
    pub size: usize,
    /// Its place in [`Reader::fields`].
    pub field: usize,
    /// An enum has the name of its variant here, beside the variant's content.
    pub leaf: Option<Box<Leaf>>,
    /// The parts that are matched by key, in the order of their steps.
    pub members: Vec<Node>,
    /// The parts that have to be paired, in the order of their classes.
    pub items: Vec<Node>,
    /// A member's place in [`Reader::steps`], or an item's index.
    pub step: usize,
    /// Some leaf within can be right without being equal.
    pub is_loose: bool,
}

pub(super) struct Leaf {
    pub class: usize,
    pub json: String,
    pub number: Option<Number>,
    /// It is made only for a comparison of the user's.
    pub value: Value,
}

pub(super) struct Field<'a> {
    pub path: String,
    /// The nearest comparison around it, with the path that it was given for.
    pub test: Option<(&'a String, &'a Test)>,
    is_ignored: bool,
}

/// Reads the values that are to be compared with one another.
pub(super) struct Reader<'a> {
    field_options: &'a FieldOptions,
    pub fields: Vec<Field<'a>>,
    /// What each key adds to a path, such as `.price` or `["EUR"]`.
    pub steps: Vec<String>,
    field_places: HashMap<(usize, String), usize>,
    step_places: HashMap<String, usize>,
    leaf_classes: HashMap<String, usize>,
    classes: HashMap<Content, usize>,
}

/// The classes of a part's leaf, of its members with their steps, and of its items.
type Content = (Option<usize>, Vec<(usize, usize)>, Vec<usize>);

/// Where a part lies.
#[derive(Clone, Copy)]
struct Place {
    field: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(field_options: &'a FieldOptions) -> Self {
        Self {
            field_options,
            fields: vec![Field {
                path: String::new(),
                test: field_options.comparisons.get_key_value(""),
                is_ignored: false,
            }],
            steps: Vec::new(),
            field_places: HashMap::new(),
            step_places: HashMap::new(),
            leaf_classes: HashMap::new(),
            classes: HashMap::new(),
        }
    }

    /// What does not fit `shape`, because the type writes other JSON than it reads, is taken as it is.
    pub fn read(&mut self, shape: &'static Shape, json: &str) -> Node {
        self.part(&layouts(shape), json, Place { field: 0, depth: 0 })
    }

    fn part(&mut self, layouts: &[Layout], json: &str, place: Place) -> Node {
        let mut node = Node {
            field: place.field,
            ..Node::default()
        };
        let may_descend = place.depth < MOST_LEVELS;
        match json.as_bytes().first() {
            _ if self.fields[place.field].is_ignored => {}
            // A null is no leaf, so it counts the same as a key that is left out.
            None | Some(b'n') => {}
            Some(b'{') if may_descend => {
                node = self.object(
                    layouts,
                    serde_json::from_str(json).unwrap_or_default(),
                    place,
                )
            }
            Some(b'[') if may_descend => node = self.list(layouts, json, place),
            _ => {
                node.leaf = Some(self.leaf(
                    json,
                    layouts.iter().any(|one| matches!(one, Layout::Decimal)),
                    place,
                ))
            }
        }
        self.finish(node)
    }

    fn list(&mut self, layouts: &[Layout], json: &str, place: Place) -> Node {
        let of_items = layouts.iter().flat_map(|one| match one {
            Layout::List(item) => layout::layouts(item),
            Layout::Free => vec![Layout::Free],
            _ => vec![],
        });
        let (of_items, inner): (Vec<_>, _) = (of_items.collect(), self.enter(place, "[]"));
        let keeps_order = self
            .field_options
            .ordered
            .contains(&self.fields[place.field].path);
        let mut node = Node {
            field: place.field,
            ..Node::default()
        };
        for (index, item) in serde_json::from_str::<Vec<&RawValue>>(json)
            .unwrap_or_default()
            .iter()
            .enumerate()
        {
            let item = self.part(&of_items, item.get(), inner);
            // An item in a fixed order is matched by its index, just as a member is by its key.
            if keeps_order {
                node.members.push(self.keyed(format!("[{index}]"), item));
            } else {
                node.items.push(Node {
                    step: index,
                    ..item
                });
            }
        }
        node
    }

    fn object(&mut self, layouts: &[Layout], members: Members<'_>, place: Place) -> Node {
        let mut node = Node {
            field: place.field,
            ..Node::default()
        };
        match layout::of_object(layouts, &members) {
            Some(Layout::Cited(value)) => return self.cited(value, &members, place),
            Some(Layout::Map(value)) => {
                node.members = self.entries(&layout::layouts(value), members, place)
            }
            Some(Layout::Free) => node.members = self.entries(&[Layout::Free], members, place),
            // The choice of variant is scored as a leaf of its own, beside the variant's content.
            Some(Layout::Variant(object)) => {
                node.leaf = members
                    .keys()
                    .next()
                    .map(|name| self.leaf(&quoted(name), false, place));
                node.members = self.declared(object, members, place);
            }
            Some(Layout::Struct(object)) => node.members = self.declared(object, members, place),
            _ => {
                node.members = members
                    .iter()
                    .map(|(key, json)| self.member(key, &[], json.get(), place))
                    .collect()
            }
        }
        node
    }

    fn declared(
        &mut self,
        object: &'static Object,
        mut members: Members<'_>,
        place: Place,
    ) -> Vec<Node> {
        let (mut nodes, mut absent) = (Vec::new(), Vec::new());
        for field in layout::fields(object) {
            match members.remove(field.key) {
                Some(json) => {
                    nodes.push(self.member(field.key, &layouts(field.shape), json.get(), place))
                }
                None => absent.push(field),
            }
        }
        // Other keys are those that the model is not shown. But beside an absent field, one may be its other name.
        members.retain(|key, _| !absent.is_empty() && !layout::hides(object, key));
        nodes.extend(
            members
                .iter()
                .map(|(key, json)| self.member(key, &[], json.get(), place)),
        );
        // A required value that the type does not write still needs a leaf, or a model that gets it
        // wrong could not be told from one that gets it right.
        let unwritten = absent
            .iter()
            .filter(|field| members.is_empty() && layout::is_always_leaf(field.shape));
        nodes.extend(unwritten.map(|field| self.member(field.key, &[], UNWRITTEN, place)));
        nodes
    }

    /// A map's keys come from the document, so they share one field, as a list's items do.
    fn entries(&mut self, layouts: &[Layout], members: Members<'_>, place: Place) -> Vec<Node> {
        let inner = self.enter(place, "[]");
        let entry = |(key, json): (String, &RawValue)| {
            let value = self.part(layouts, json.get(), inner);
            self.keyed(format!("[{}]", quoted(&key)), value)
        };
        members.into_iter().map(entry).collect()
    }

    /// The value stands in the place of the `Cited`. Its quote and span count only if a comparison names them.
    fn cited(&mut self, shape: &'static Shape, members: &Members<'_>, place: Place) -> Node {
        let json = |key| members.get(key).map_or("null", |json| json.get());
        let mut node = self.part(
            &layouts(shape),
            json("value"),
            Place {
                depth: place.depth + 1,
                ..place
            },
        );
        for key in ["quote", "span"] {
            let step = format!(".{key}");
            let field = self.enter(place, &step).field;
            // If the value has a field of that name itself, the path means that one.
            if self
                .field_options
                .comparisons
                .contains_key(&self.fields[field].path)
                && layout::at_path(shape, &step).is_empty()
            {
                node.members.push(self.member(key, &[], json(key), place));
            }
        }
        node
    }

    fn member(&mut self, key: &str, layouts: &[Layout], json: &str, parent: Place) -> Node {
        let step = format!(".{key}");
        let place = self.enter(parent, &step);
        let node = self.part(layouts, json, place);
        self.keyed(step, node)
    }

    fn keyed(&mut self, step: String, node: Node) -> Node {
        let place = place_of(&mut self.step_places, step.clone());
        if place == self.steps.len() {
            self.steps.push(step);
        }
        Node {
            step: place,
            ..node
        }
    }

    fn enter(&mut self, parent: Place, step: &str) -> Place {
        // The root is the first field, and has no parent.
        let field = 1 + place_of(&mut self.field_places, (parent.field, step.to_owned()));
        // The path is new. It inherits the comparison of the field around it, unless it has its
        // own.
        if field == self.fields.len() {
            let around = &self.fields[parent.field];
            let path = shown_path(&format!("{}{step}", around.path));
            let test = self
                .field_options
                .comparisons
                .get_key_value(&path)
                .or(around.test);
            self.fields.push(Field {
                is_ignored: self.field_options.ignored.contains(&path),
                path,
                test,
            });
        }
        Place {
            field,
            depth: parent.depth + 1,
        }
    }

    fn leaf(&mut self, json: &str, is_decimal: bool, place: Place) -> Box<Leaf> {
        let test = self.fields[place.field].test.map(|(_, test)| test);
        let text = json
            .starts_with('"')
            .then(|| serde_json::from_str::<String>(json).ok())
            .flatten();
        let number = match &text {
            Some(text) => is_decimal.then(|| Number::read(text)).flatten(),
            None => Number::read(json),
        };
        // Leaves that count as equal get the same spelling, such as `1.0` and `1`.
        let spelling = match (&number, text, test) {
            (Some(number), ..) => number.digits.clone(),
            // By way of both cases, "Straße", "STRAẞE" and "STRASSE" meet.
            (_, Some(text), Some(Test::AnyCase)) => quoted(&text.to_lowercase().to_uppercase()),
            _ => json.to_owned(),
        };
        let value = match test
            .filter(|test| matches!(test, Test::Custom(_)))
            .map(|_| serde_json::from_str(json))
        {
            None | Some(Err(_)) => Value::Null,
            // A `Value` would round an integer beyond 64 bits.
            Some(Ok(Value::Number(read))) if read.is_f64() && !json.contains(['.', 'e', 'E']) => {
                json.into()
            }
            Some(Ok(value)) => value,
        };
        Box::new(Leaf {
            class: place_of(&mut self.leaf_classes, spelling),
            json: json.to_owned(),
            number,
            value,
        })
    }

    fn finish(&mut self, mut node: Node) -> Node {
        node.members.retain(|member| member.size > 0);
        node.items.retain(|item| item.size > 0);
        // Sorting gives equal values the same content, whatever the order of their keys and items.
        node.members.sort_by_key(|member| member.step);
        node.items.sort_by_key(|item| item.class);
        let parts = || node.members.iter().chain(&node.items);
        let has_loose_test = matches!(
            self.fields[node.field].test,
            Some((_, Test::Within(_) | Test::Custom(_)))
        );
        let content = (
            node.leaf.as_ref().map(|leaf| leaf.class),
            node.members
                .iter()
                .map(|member| (member.step, member.class))
                .collect(),
            node.items.iter().map(|item| item.class).collect(),
        );
        Node {
            class: place_of(&mut self.classes, content),
            size: usize::from(node.leaf.is_some()) + parts().map(|part| part.size).sum::<usize>(),
            is_loose: has_loose_test || parts().any(|part| part.is_loose),
            ..node
        }
    }
}

/// A path as users write it, without a dot before its first key.
pub(super) fn shown_path(steps: &str) -> String {
    steps.strip_prefix('.').unwrap_or(steps).to_owned()
}

/// The number of `key`. Keys are numbered in the order in which they are first seen.
fn place_of<K: Hash + Eq>(places: &mut HashMap<K, usize>, key: K) -> usize {
    let next = places.len();
    *places.entry(key).or_insert(next)
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
