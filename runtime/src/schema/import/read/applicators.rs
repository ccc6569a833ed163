//! Reads the keywords that hold schemas.

use super::assertions::strings;
use super::json::{Json, child};
use super::references::Place;
use super::{Draft, Reader};
use crate::schema::import::graph::{Assertion, Id, JsonTypes, Members, Node};

impl<'a> Reader<'a> {
    pub fn applicators(&mut self, place: &Place<'a>, assertions: &mut Vec<Assertion>) {
        assertions.extend(
            ["$ref", "$dynamicRef", "$recursiveRef"]
                .into_iter()
                .filter_map(|it| self.reference(place, it)),
        );
        assertions.extend(self.members(place));
        assertions.extend(self.schema(place, "propertyNames").map(Assertion::Names));
        // Draft 2019-09 split `dependencies` into the other two, which mean the same.
        for keyword in ["dependencies", "dependentRequired", "dependentSchemas"] {
            for (key, inner) in self.named(place, keyword).unwrap_or_default() {
                assertions.push(Assertion::Depends(key.to_owned(), self.dependency(inner)));
            }
        }
        assertions.extend(self.items(place));
        if let Some(item) = self.schema(place, "contains") {
            let least = self.count(place, "minContains").unwrap_or(1);
            assertions.push(Assertion::Contains {
                item,
                least,
                most: self.count(place, "maxContains"),
            });
        }
        assertions.extend(
            self.schemas(place, "allOf")
                .filter(|ids| !ids.is_empty())
                .map(Assertion::All),
        );
        assertions.extend(self.schemas(place, "anyOf").map(Assertion::Any));
        assertions.extend(self.schemas(place, "oneOf").map(Assertion::One));
        assertions.extend(self.schema(place, "not").map(Assertion::Not));
        if let Some(test) = self.schema(place, "if") {
            assertions.push(Assertion::If {
                test,
                then: self.schema(place, "then"),
                otherwise: self.schema(place, "else"),
            });
        }
        for (json_type, keyword) in [
            (JsonTypes::LIST, "unevaluatedItems"),
            (JsonTypes::OBJECT, "unevaluatedProperties"),
        ] {
            assertions.extend(
                self.schema(place, keyword)
                    .map(|id| Assertion::Unevaluated(json_type, id)),
            );
        }
    }

    pub fn reference(&mut self, place: &Place<'a>, keyword: &str) -> Option<Assertion> {
        let reference = self.text(place, keyword)?;
        let target = if keyword != "$ref" && self.references.is_dynamic(reference) {
            Err((
                format!("`{reference}` can mean several dynamic anchors"),
                "use `$ref` to the one that is meant",
            ))
        } else {
            self.references.resolve(place, reference)
        };
        let target = target
            .inspect_err(|(cause, remedy)| self.problem(place, keyword, cause, remedy))
            .ok()?;
        Some(Assertion::All(vec![self.id(target)]))
    }

    fn members(&mut self, place: &Place<'a>) -> Option<Assertion> {
        let mut members = Members::default();
        for (key, inner) in self.named(place, "properties").unwrap_or_default() {
            let id = self.id(inner);
            // A key may be written twice with the same value.
            if members.by_key.insert(key.to_owned(), id).is_none() {
                members.properties.push((key.to_owned(), id));
            }
        }
        for (written, inner) in self.named(place, "patternProperties").unwrap_or_default() {
            let matcher = self.matcher(place, "patternProperties", written);
            members
                .patterns
                .extend(matcher.map(|matcher| (matcher, self.id(inner))));
        }
        members.additional = self.schema(place, "additionalProperties");
        let is_given = place.json.get("properties").is_some() || !members.patterns.is_empty();
        (is_given || members.additional.is_some()).then_some(Assertion::Members(members))
    }

    /// A list of keys is short for a schema that requires them.
    fn dependency(&mut self, place: Place<'a>) -> Id {
        let Some(keys) = strings(place.json) else {
            return self.id(place);
        };
        let assertions = if keys.is_empty() {
            Vec::new()
        } else {
            vec![Assertion::Required(keys)]
        };
        self.nodes.push(Node {
            path: place.path,
            assertions,
            ..Node::default()
        });
        self.nodes.len() - 1
    }

    fn items(&mut self, place: &Place<'a>) -> Option<Assertion> {
        // Before 2020-12, a tuple was a list under `items`.
        let is_old_tuple = place
            .json
            .get("items")
            .is_some_and(|items| items.items().is_some());
        let [first, others] = if is_old_tuple {
            ["items", "additionalItems"]
        } else {
            ["prefixItems", "items"]
        };
        let prefix = self.schemas(place, first).unwrap_or_default();
        let rest = self.schema(place, others);
        if !prefix.is_empty() && place.json.get("prefixItems").is_some() {
            // An earlier draft knows no `prefixItems`, and holds every item to `items`.
            if is_old_tuple || (rest.is_some() && self.draft < Draft::Of2020) {
                let cause = "`prefixItems` and `items` are from different drafts here";
                self.problem(
                    place,
                    "prefixItems",
                    cause,
                    "name draft 2020-12 in `$schema`, with one schema in `items`",
                );
            }
        }
        (!prefix.is_empty() || rest.is_some()).then_some(Assertion::Items { prefix, rest })
    }

    fn schema(&mut self, place: &Place<'a>, keyword: &str) -> Option<Id> {
        let json = self.keyword(place, keyword, "a schema", Some)?;
        Some(self.id(self.references.inside(place, keyword, json)))
    }

    fn schemas(&mut self, place: &Place<'a>, keyword: &str) -> Option<Vec<Id>> {
        let items = self.keyword(place, keyword, "a list of schemas", Json::items)?;
        let holder = Place {
            path: child(&place.path, keyword),
            ..place.clone()
        };
        let ids = items.iter().enumerate();
        Some(
            ids.map(|(index, json)| {
                self.id(self.references.inside(&holder, &index.to_string(), json))
            })
            .collect(),
        )
    }

    fn named(&mut self, place: &Place<'a>, keyword: &str) -> Option<Vec<(&'a str, Place<'a>)>> {
        let members = self.keyword(place, keyword, "an object", Json::members)?;
        let holder = Place {
            path: child(&place.path, keyword),
            ..place.clone()
        };
        Some(
            members
                .iter()
                .map(|(key, json)| (&**key, self.references.inside(&holder, key, json)))
                .collect(),
        )
    }
}
