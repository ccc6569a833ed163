//! Says assertions in words, for descriptions and for faults. Each phrase can follow "must be" or "expected".

use super::graph::{Assertion, Graph, Id, JsonTypes, Members};
use super::with_stack;

/// References can make a phrase grow without end. Past this many bytes, what is left becomes "…".
const MOST_BYTES: usize = 4_000;
const MOST_DEPTH: usize = 24;

pub fn of_assertion(graph: &Graph, assertion: &Assertion) -> String {
    let mut writer = Writer {
        graph,
        text: String::new(),
        open: Vec::new(),
    };
    writer.assertion(assertion);
    writer.finish()
}

/// The phrase for a value that meets all of `ids`.
pub fn of_nodes(graph: &Graph, ids: &[Id]) -> String {
    let mut writer = Writer {
        graph,
        text: String::new(),
        open: Vec::new(),
    };
    let with_assertions = ids.iter().filter(|id| !graph.assertions(**id).is_empty());
    writer.join(with_assertions, " and ", |writer, id| writer.node(*id));
    writer.finish()
}

struct Writer<'a> {
    graph: &'a Graph,
    text: String,
    /// The nodes that are being written, to notice a recursion.
    open: Vec<Id>,
}

impl Writer<'_> {
    fn finish(mut self) -> String {
        if self.is_full() {
            self.text
                .truncate(self.text.floor_char_boundary(MOST_BYTES));
            self.text.push('…');
        }
        self.text
    }

    fn is_full(&self) -> bool {
        self.text.len() > MOST_BYTES
    }

    fn say(&mut self, words: &str) {
        self.text += words;
    }

    fn join<T>(
        &mut self,
        all: impl IntoIterator<Item = T>,
        between: &str,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, one) in all.into_iter().enumerate() {
            if self.is_full() {
                break;
            }
            self.say(if index == 0 { "" } else { between });
            write(self, one);
        }
    }

    fn node(&mut self, id: Id) {
        let assertions = self.graph.assertions(id);
        if self.graph.is_never(id) {
            return self.say("not allowed");
        } else if assertions.is_empty() {
            return self.say("any value");
        } else if let Some(position) = self.open.iter().position(|open| *open == id) {
            // Only references lie between the start of the phrase and that node, so it is the whole.
            let is_whole = self.open[..position]
                .iter()
                .all(|open| matches!(self.graph.assertions(*open), [Assertion::All(_)]));
            return self.say(if is_whole {
                "of this same form"
            } else {
                "of the same form as what encloses it"
            });
        } else if self.open.len() > MOST_DEPTH {
            return self.say("…");
        }
        // "A string and a string of at least 3 characters" would say the type twice.
        let is_implied = |assertion: &Assertion| matches!(assertion, Assertion::Types(types) if *types != JsonTypes::NUMBER && assertions.iter().any(|other| other.subject() == Some(*types)));
        self.open.push(id);
        with_stack(|| {
            self.join(
                assertions.iter().filter(|assertion| !is_implied(assertion)),
                " and ",
                Self::assertion,
            )
        });
        self.open.pop();
    }

    fn inner(&mut self, before: &str, id: Id) {
        self.say(before);
        self.say("(");
        self.node(id);
        let description = self.graph.nodes[id].description.as_str();
        if !description.is_empty() {
            self.say(": ");
            self.say(&description[..description.floor_char_boundary(200)]);
        }
        self.say(")");
    }

    fn branches(&mut self, before: &str, ids: &[Id], between: &str) {
        self.say(before);
        self.join(ids, between, |writer, id| writer.inner("", *id));
    }

    fn assertion(&mut self, assertion: &Assertion) {
        match assertion {
            Assertion::Never => self.say("no value"),
            Assertion::Types(types) => {
                // "A number" includes the integers, so they are named only if fractions are not
                // allowed.
                let is_named = |json_type: JsonTypes| {
                    *types & json_type == json_type
                        && !(json_type == JsonTypes::INTEGER
                            && types.intersects(JsonTypes::FRACTION))
                };
                let named = JsonTypes::NAMED
                    .iter()
                    .filter(|(json_type, ..)| is_named(*json_type));
                self.join(named, " or ", |writer, (.., noun)| writer.say(noun));
            }
            Assertion::Values(values, _) => {
                self.say(if values.len() == 1 {
                    "exactly "
                } else {
                    "one of "
                });
                self.join(values, ", ", |writer, value| writer.say(&value.to_string()));
            }
            Assertion::Bound(bound, number) => {
                let relation = [
                    "at least",
                    "at most",
                    "more than",
                    "less than",
                    "a multiple of",
                ][*bound as usize];
                self.say(&format!("{relation} {number}"));
            }
            Assertion::Least(json_type, count) => self.length(*json_type, "at least", *count),
            Assertion::Most(json_type, count) => self.length(*json_type, "at most", *count),
            Assertion::Pattern(pattern) => {
                self.say(&format!("a string that matches /{}/", pattern.written))
            }
            Assertion::Format(format) => {
                self.say(&format!("a string in the format {}", format.name))
            }
            Assertion::Items { prefix, rest } => self.items(prefix, *rest),
            Assertion::Unique => self.say("a list with no item twice"),
            Assertion::Contains { item, least, most } => {
                let most = most
                    .map(|most| format!(" and at most {most}"))
                    .unwrap_or_default();
                self.inner(
                    &format!("a list in which at least {least}{most} of the items are "),
                    *item,
                );
            }
            Assertion::Members(members) => self.members(members),
            Assertion::Required(keys) => {
                self.say("an object that gives ");
                self.join(keys, ", ", |writer, key| writer.say(&format!("`{key}`")));
            }
            Assertion::Names(id) => self.inner("an object in which each key is ", *id),
            Assertion::Depends(key, id) => {
                self.inner(&format!("an object that, if it gives `{key}`, is "), *id)
            }
            Assertion::All(ids) => self.join(ids, " and ", |writer, id| writer.node(*id)),
            Assertion::Any(ids) => self.branches("either ", ids, " or "),
            Assertion::One(ids) => self.branches("exactly one of ", ids, ", "),
            Assertion::Not(id) => self.inner("anything but ", *id),
            Assertion::If {
                then: None,
                otherwise: None,
                ..
            } => self.say("any value"),
            Assertion::If {
                test,
                then,
                otherwise,
            } => {
                let cases = [(*then, " if it is "), (*otherwise, " unless it is ")];
                let given = cases.into_iter().filter_map(|(id, link)| Some((id?, link)));
                self.join(given, ", and ", |writer, (id, link)| {
                    writer.inner("", id);
                    writer.inner(link, *test);
                });
            }
            Assertion::Unevaluated(JsonTypes::LIST, id) => {
                self.inner("a list in which any item not described is ", *id)
            }
            Assertion::Unevaluated(_, id) => {
                self.inner("an object in which any key not described is ", *id)
            }
        }
    }

    fn length(&mut self, json_type: JsonTypes, relation: &str, count: usize) {
        let (noun, unit) = match json_type {
            JsonTypes::STRING => ("a string of", "character"),
            JsonTypes::LIST => ("a list of", "item"),
            _ => ("an object that gives", "key"),
        };
        self.say(&format!(
            "{noun} {relation} {count} {unit}{}",
            if count == 1 { "" } else { "s" }
        ));
    }

    fn items(&mut self, prefix: &[Id], rest: Option<Id>) {
        self.say("a list in which ");
        let placed = prefix
            .iter()
            .enumerate()
            .map(|(index, id)| (format!("item {} is ", index + 1), *id));
        let others = if prefix.is_empty() {
            "each item is "
        } else {
            "any further item is "
        };
        let all = placed.chain(rest.map(|id| (others.to_owned(), id)));
        self.join(all, ", ", |writer, (subject, id)| {
            writer.inner(&subject, id)
        });
    }

    fn members(&mut self, members: &Members) {
        let named = members
            .properties
            .iter()
            .map(|(key, id)| (format!("`{key}` is "), *id));
        let matched = members
            .patterns
            .iter()
            .map(|(key, id)| (format!("any key like /{}/ holds ", key.written), *id));
        let others = members
            .additional
            .map(|id| ("any other key is ".to_owned(), id));
        let mut all = named.chain(matched).chain(others).peekable();
        self.say(if all.peek().is_some() {
            "an object in which "
        } else {
            "an object"
        });
        self.join(all, ", ", |writer, (subject, id)| {
            writer.inner(&subject, id)
        });
    }
}
