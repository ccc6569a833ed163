//! Reads a schema's text into a graph, and reports what is malformed.

mod applicators;
mod assertions;
mod json;
mod notes;
mod references;
mod wrapper;

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::graph::{Assertion, Graph, Id, JsonTypes, Node, ROOT};
use super::pattern::Matchers;
use crate::schema::SchemaProblem;
use json::{Json, child};
use references::{Place, References};

const MOST_NODES: usize = 50_000;

/// The keywords whose value is a schema, or a list of schemas.
const HOLD_SCHEMAS: [&str; 15] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const HOLD_NAMED_SCHEMAS: [&str; 6] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Draft {
    Four,
    Six,
    Seven,
    Of2019,
    Of2020,
    /// No known `$schema` is named. It is read as 2020-12.
    Unstated,
}

struct Reader<'a> {
    draft: Draft,
    references: References<'a>,
    matchers: Matchers,
    nodes: Vec<Node>,
    ids: HashMap<*const Json, Id>,
    /// The nodes that have an id, and have not been read. With a queue, references need no recursion.
    waiting: VecDeque<(Id, Place<'a>)>,
    problems: Vec<SchemaProblem>,
}

/// Gives the schema's name and its graph.
pub fn document(text: &str) -> Result<(String, Graph), Vec<SchemaProblem>> {
    let json = Json::parse(text).map_err(|problem| vec![problem])?;
    let found = wrapper::unwrap(&json).map_err(|problem| vec![problem])?;
    let draft = draft(found.schema, &found.path).map_err(|problem| vec![problem])?;
    let (references, root) = References::new(found.schema, found.path, draft);
    let mut reader = Reader {
        draft,
        references,
        matchers: Matchers::default(),
        nodes: Vec::new(),
        ids: HashMap::new(),
        waiting: VecDeque::new(),
        problems: Vec::new(),
    };
    reader.id(root);
    while let Some((id, place)) = reader.waiting.pop_front() {
        if reader.nodes.len() > MOST_NODES {
            let cause = format!("the schema has more than {MOST_NODES} subschemas");
            return Err(vec![SchemaProblem::new(
                "",
                &cause,
                "remove what the model does not need",
            )]);
        }
        reader.nodes[id] = reader.node(&place);
    }

    let Reader {
        mut nodes,
        mut problems,
        ..
    } = reader;
    problems.extend(endless_loop(&nodes));
    if !problems.is_empty() {
        return Err(problems);
    }
    if nodes[ROOT].description.is_empty() {
        nodes[ROOT].description = found.description.unwrap_or_default().to_owned();
    }
    let name = found
        .name
        .or(found.schema.text("title"))
        .unwrap_or("Output")
        .to_owned();
    let has_unevaluated = nodes
        .iter()
        .flat_map(|node| &node.assertions)
        .any(|assertion| matches!(assertion, Assertion::Unevaluated(..)));
    Ok((
        name,
        Graph {
            nodes,
            is_draft_4: draft == Draft::Four,
            has_unevaluated,
        },
    ))
}

fn draft(schema: &Json, path: &str) -> Result<Draft, SchemaProblem> {
    let uri = schema.text("$schema").unwrap_or_default();
    if ["draft-00", "draft-01", "draft-02", "draft-03"]
        .iter()
        .any(|old| uri.contains(old))
    {
        let remedy = "convert the schema to a later draft, and name that in `$schema`";
        return Err(SchemaProblem::new(
            &child(path, "$schema"),
            "drafts before 4 are not read",
            remedy,
        ));
    }
    let drafts = [
        ("draft-04", Draft::Four),
        ("draft-05", Draft::Four),
        ("draft-06", Draft::Six),
        ("draft-07", Draft::Seven),
        ("2019-09", Draft::Of2019),
        ("2020-12", Draft::Of2020),
    ];
    Ok(drafts
        .into_iter()
        .find(|(name, _)| uri.contains(name))
        .map_or(Draft::Unstated, |(_, draft)| draft))
}

/// Gemini's tool definitions write the types in capitals.
fn type_named(name: &str) -> Option<JsonTypes> {
    JsonTypes::NAMED
        .iter()
        .find(|(_, known, _)| known.eq_ignore_ascii_case(name))
        .map(|(json_type, ..)| *json_type)
}

/// Whether `key` looks like one of JSON Schema's keywords that constrain a value.
fn is_keyword(key: &str) -> bool {
    let others = [
        "type",
        "required",
        "pattern",
        "format",
        "multipleOf",
        "uniqueItems",
    ];
    [&others[..], &HOLD_SCHEMAS, &HOLD_NAMED_SCHEMAS]
        .iter()
        .any(|known| known.contains(&key))
        || ["$", "min", "max", "exclusiveM", "dependent", "content"]
            .iter()
            .any(|start| key.starts_with(start))
}

impl<'a> Reader<'a> {
    /// The id of the schema at `place`, which is read later if it is new.
    fn id(&mut self, place: Place<'a>) -> Id {
        *self.ids.entry(place.json).or_insert_with(|| {
            self.waiting.push_back((self.nodes.len(), place));
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    fn node(&mut self, place: &Place<'a>) -> Node {
        let mut node = Node {
            path: place.path.clone(),
            ..notes::of(place.json)
        };
        match place.json {
            Json::Scalar(Value::Bool(true)) => {}
            Json::Scalar(Value::Bool(false)) => node.assertions.push(Assertion::Never),
            // Up to draft 7, the keywords beside a `$ref` have no effect.
            Json::Object(..) if self.draft <= Draft::Seven && place.json.get("$ref").is_some() => {
                node.assertions.extend(self.reference(place, "$ref"));
            }
            Json::Object(..) => {
                self.assertions(place, &mut node);
                self.applicators(place, &mut node.assertions);
            }
            _ => {
                let remedy = r#"write an object such as {"type": "string"}"#;
                self.problems.push(SchemaProblem::new(
                    &place.path,
                    "this is not a schema",
                    remedy,
                ));
            }
        }
        node
    }

    fn problem(&mut self, place: &Place, keyword: &str, cause: &str, remedy: &str) {
        self.problems.push(SchemaProblem::new(
            &child(&place.path, keyword),
            cause,
            remedy,
        ));
    }

    /// The value of `keyword`, if it is there and `read` takes it. Otherwise it should have been `expected`.
    fn keyword<T>(
        &mut self,
        place: &Place<'a>,
        keyword: &str,
        expected: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Option<T> {
        let value = read(place.json.get(keyword)?);
        if value.is_none() {
            self.problem(
                place,
                keyword,
                &format!("`{keyword}` must be {expected}"),
                "correct it, or remove it",
            );
        } else if self.draft < first_draft(keyword) && is_under_negation(&place.path) {
            // Elsewhere, enforcing a later draft's keyword only narrows what is valid. Here it could widen it.
            let cause = format!(
                "the draft in `$schema` has no `{keyword}`, so validators disagree on this branch"
            );
            self.problem(place, keyword, &cause, "name a later draft in `$schema`");
        }
        value
    }
}

/// The first draft that has `keyword`.
fn first_draft(keyword: &str) -> Draft {
    match keyword {
        "const" | "contains" | "propertyNames" => Draft::Six,
        "if" => Draft::Seven,
        "dependentRequired" | "dependentSchemas" | "minContains" | "maxContains" => Draft::Of2019,
        "unevaluatedItems" | "unevaluatedProperties" => Draft::Of2019,
        "prefixItems" => Draft::Of2020,
        _ => Draft::Four,
    }
}

fn is_under_negation(path: &str) -> bool {
    path.split('/')
        .any(|step| matches!(step, "not" | "oneOf" | "if"))
}

/// Finds references that lead back to where they began without passing into a property or an item.
fn endless_loop(nodes: &[Node]) -> Option<SchemaProblem> {
    let successors = |id: Id| {
        nodes[id]
            .assertions
            .iter()
            .flat_map(Assertion::in_place)
            .collect::<Vec<_>>()
    };
    // This is a depth-first search with its own stack, since a chain of references can be very
    // long. A node is open while the search is below it, so meeting an open node closes a loop.
    let mut is_seen = vec![false; nodes.len()];
    let mut is_open = vec![false; nodes.len()];
    for start in 0..nodes.len() {
        let mut trail = vec![(None, vec![start])];
        while let Some((current, rest)) = trail.last_mut() {
            match rest.pop() {
                Some(next) if is_open[next] => {
                    let cause =
                        "this schema is defined as itself, so checking a value would never end";
                    return Some(SchemaProblem::new(
                        &nodes[next].path,
                        cause,
                        "recur only in a property or an item",
                    ));
                }
                Some(next) if is_seen[next] => {}
                Some(next) => {
                    is_seen[next] = true;
                    is_open[next] = true;
                    trail.push((Some(next), successors(next)));
                }
                None => {
                    if let Some(finished) = *current {
                        is_open[finished] = false;
                    }
                    trail.pop();
                }
            }
        }
    }
    None
}
