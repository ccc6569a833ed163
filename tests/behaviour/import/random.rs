//! Seeded schemas that mix keywords as no person would.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use strictly::OutputSchema;

use super::{hold_replies, judge};

fn schema(random: &mut Rng, depth: usize) -> Value {
    let mut keywords = Map::new();
    for _ in 0..random.usize(1..=3) {
        let pick = |random: &mut Rng, names: &[&'static str]| *random.choice(names).unwrap();
        let inner = |random: &mut Rng| schema(random, depth + 1);
        let types = [
            "object", "array", "string", "number", "integer", "boolean", "null",
        ];
        let values = [
            json!("a"),
            json!("word"),
            json!(1),
            json!(2.5),
            json!(true),
            json!(null),
        ];
        let (keyword, value) = match random.u8(..if depth < 3 { 18 } else { 9 }) {
            0 | 1 => ("type", json!(pick(random, &types))),
            2 => ("type", json!(random.choose_multiple(types, 2))),
            3 => ("enum", json!(random.choose_multiple(values, 3))),
            4 => ("const", random.choice(values).unwrap()),
            5 => (
                pick(
                    random,
                    &["minimum", "exclusiveMaximum", "multipleOf", "maxLength"],
                ),
                json!(random.u8(1..6)),
            ),
            6 => (
                pick(
                    random,
                    &["minItems", "maxItems", "minProperties", "maxProperties"],
                ),
                json!(random.u8(..3)),
            ),
            7 => ("required", json!([pick(random, &["a", "b", "word"])])),
            8 => random
                .choice([("uniqueItems", json!(true)), ("pattern", json!("^a"))])
                .unwrap(),
            9 | 10 => (
                "properties",
                json!({pick(random, &["a", "b"]): inner(random), "word": inner(random)}),
            ),
            11 | 12 => (
                pick(random, &["allOf", "anyOf", "oneOf", "prefixItems"]),
                json!([inner(random), inner(random)]),
            ),
            13 => (
                pick(
                    random,
                    &[
                        "items",
                        "contains",
                        "additionalProperties",
                        "propertyNames",
                        "not",
                    ],
                ),
                inner(random),
            ),
            14 => (
                pick(random, &["patternProperties", "dependentSchemas"]),
                json!({"a": inner(random)}),
            ),
            15 => (
                pick(
                    random,
                    &[
                        "unevaluatedProperties",
                        "unevaluatedItems",
                        "additionalProperties",
                    ],
                ),
                json!(false),
            ),
            16 => ("items", json!({"$ref": "#"})),
            _ => {
                keywords.insert("if".into(), inner(random));
                (pick(random, &["then", "else"]), inner(random))
            }
        };
        keywords.insert(keyword.into(), value);
    }
    keywords.into()
}

#[test]
fn every_value_that_comes_back_is_valid() {
    let mut accepted = 0;
    for seed in 0..600 {
        let original = schema(&mut Rng::with_seed(seed), 0);
        let text = original.to_string();
        if let Ok(imported) = OutputSchema::from_json(&text) {
            accepted += hold_replies(&text, &imported, &judge(&original).unwrap(), 20);
        }
    }
    assert!(accepted > 2_000, "{accepted}");
}
