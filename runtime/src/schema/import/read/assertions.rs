//! Reads the keywords that hold no schema.

use std::sync::Arc;

use serde_json::{Number, Value};

use super::json::Json;
use super::references::Place;
use super::{Reader, type_named};
use crate::schema::import::format::StringFormat;
use crate::schema::import::graph::{Assertion, Bound, JsonTypes, Node};
use crate::schema::import::pattern::Matcher;
use crate::schema::import::value::{canonical, float};

const TYPES: &str =
    "`object`, `array`, `string`, `number`, `integer`, `boolean` or `null`, or a list of those";

impl<'a> Reader<'a> {
    pub fn assertions(&mut self, place: &Place<'a>, node: &mut Node) {
        node.assertions.extend(
            self.keyword(place, "type", TYPES, types)
                .map(Assertion::Types),
        );
        let assertions = &mut node.assertions;
        assertions.extend(
            self.keyword(place, "enum", "a list", Json::items)
                .map(values),
        );
        assertions.extend(
            self.keyword(place, "const", "a value", |json| {
                Some(std::slice::from_ref(json))
            })
            .map(values),
        );
        assertions.extend(
            Bound::ALL
                .into_iter()
                .filter_map(|bound| self.bound(place, bound)),
        );
        for (json_type, unit) in [
            (JsonTypes::STRING, "Length"),
            (JsonTypes::LIST, "Items"),
            (JsonTypes::OBJECT, "Properties"),
        ] {
            let least = self
                .count(place, &format!("min{unit}"))
                .filter(|least| *least > 0);
            assertions.extend(least.map(|least| Assertion::Least(json_type, least)));
            assertions.extend(
                self.count(place, &format!("max{unit}"))
                    .map(|most| Assertion::Most(json_type, most)),
            );
        }
        let pattern = self.text(place, "pattern");
        assertions.extend(
            pattern
                .and_then(|written| self.matcher(place, "pattern", written))
                .map(Assertion::Pattern),
        );
        assertions.extend(
            self.text(place, "format")
                .and_then(StringFormat::named)
                .map(Assertion::Format),
        );
        if self.keyword(place, "uniqueItems", "true or false", |json| {
            json.scalar()?.as_bool()
        }) == Some(true)
        {
            assertions.push(Assertion::Unique);
        }
        assertions.extend(self.required(place));
    }

    fn bound(&mut self, place: &Place<'a>, bound: Bound) -> Option<Assertion> {
        let keyword = bound.keyword();
        // In draft 4 and OpenAPI 3.0, `exclusiveMinimum` is a flag that changes the meaning of `minimum`.
        let is_on = |exclusive: Bound| place.json.flag(exclusive.keyword()) == Some(true);
        let meant = match bound {
            Bound::ExclusiveMinimum | Bound::ExclusiveMaximum
                if place.json.flag(keyword).is_some() =>
            {
                return None;
            }
            Bound::Minimum if is_on(Bound::ExclusiveMinimum) => Bound::ExclusiveMinimum,
            Bound::Maximum if is_on(Bound::ExclusiveMaximum) => Bound::ExclusiveMaximum,
            other => other,
        };
        let is_step = bound == Bound::MultipleOf;
        let expected = if is_step {
            "a number above zero"
        } else {
            "a number"
        };
        let limit = self.keyword(place, keyword, expected, |json| {
            number(json).filter(|it| !is_step || float(it) > 0.0)
        });
        Some(Assertion::Bound(meant, limit?))
    }

    fn required(&mut self, place: &Place<'a>) -> Option<Assertion> {
        // People still write draft 3's `"required": true` on the property itself.
        let properties = place
            .json
            .get("properties")
            .and_then(Json::members)
            .unwrap_or_default();
        let flagged = properties
            .iter()
            .filter(|(_, json)| json.flag("required") == Some(true));
        let mut keys: Vec<String> = flagged.map(|(key, _)| key.clone()).collect();
        if place.json.flag("required").is_none() {
            keys.extend(
                self.keyword(place, "required", "a list of keys", strings)
                    .into_iter()
                    .flatten(),
            );
        }
        (!keys.is_empty()).then_some(Assertion::Required(keys))
    }

    pub fn count(&mut self, place: &Place<'a>, keyword: &str) -> Option<usize> {
        self.keyword(
            place,
            keyword,
            "a whole number that is not negative",
            |json| {
                json.scalar()?
                    .as_f64()
                    .filter(|count| *count >= 0.0 && count.fract() == 0.0)
                    .map(|count| count as usize)
            },
        )
    }

    pub fn text(&mut self, place: &Place<'a>, keyword: &str) -> Option<&'a str> {
        self.keyword(place, keyword, "a string", |json| json.scalar()?.as_str())
    }

    pub fn matcher(
        &mut self,
        place: &Place<'a>,
        step: &str,
        written: &str,
    ) -> Option<Arc<Matcher>> {
        let remedy = "rewrite the pattern, or remove it and say the rule in the description";
        self.matchers
            .get(written)
            .inspect_err(|cause| self.problem(place, step, cause, remedy))
            .ok()
    }
}

fn types(json: &Json) -> Option<JsonTypes> {
    let names = json.items().unwrap_or(std::slice::from_ref(json));
    names.iter().try_fold(JsonTypes::NONE, |types, name| {
        Some(types | type_named(name.scalar()?.as_str()?)?)
    })
}

fn values(items: &[Json]) -> Assertion {
    let values: Vec<Value> = items.iter().map(Json::to_value).collect();
    let texts = values.iter().map(canonical).collect();
    Assertion::Values(values, texts)
}

/// `5.0` becomes `5`, which is how a bound on an integer has to be sent.
fn number(json: &Json) -> Option<Number> {
    let number = json.scalar()?.as_number()?;
    let nearest = float(number);
    Some(if nearest.fract() == 0.0 && nearest.abs() < 1e15 {
        (nearest as i64).into()
    } else {
        number.clone()
    })
}

pub fn strings(json: &Json) -> Option<Vec<String>> {
    json.items()?
        .iter()
        .map(|item| Some(item.scalar()?.as_str()?.to_owned()))
        .collect()
}
