//! Importing JSON Schemas. The `jsonschema` crate is the judge of what is valid.

mod files;
mod forms;
mod local_model;
mod random;
mod recordings;
mod refusals;

use fastrand::Rng;
use jsonschema::Validator;
use serde_json::Value;
use strictly::{DecodeOptions, OutputSchema};

use crate::schema::generator;

fn import(schema: &str) -> OutputSchema {
    OutputSchema::from_json(schema).unwrap_or_else(|error| panic!("{schema}\n{error}"))
}

fn refusal(schema: &str) -> String {
    OutputSchema::from_json(schema)
        .map(|schema| schema.schema().to_owned())
        .unwrap_err()
        .to_string()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn judge(schema: &Value) -> Option<Validator> {
    jsonschema::options()
        .should_validate_formats(true)
        .build(schema)
        .ok()
}

/// What comes back when the model writes `value`. Repairs are off, or `"1"` would pass for `1`.
fn round_trip(schema: &OutputSchema, value: &Value) -> Option<Value> {
    Some(
        schema
            .parse_with(
                &schema.reply_for(value).ok()?,
                &DecodeOptions::new().repairs(false),
            )
            .ok()?
            .value,
    )
}

/// Equality in which `1.0` is `1`.
fn is_same(left: &Value, right: &Value) -> bool {
    jsonschema::is_valid(&serde_json::json!({"const": left}), right)
}

/// The keys and the scalars but null. JSON text counts as what it spells.
fn leaves(value: &Value, with_keys: bool) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| leaves(item, with_keys))
            .collect(),
        Value::Object(members) => {
            let keys = members
                .keys()
                .filter(|_| with_keys)
                .flat_map(|key| leaves(&key.as_str().into(), true));
            keys.chain(members.values().flat_map(|value| leaves(value, with_keys)))
                .collect()
        }
        Value::String(text) => {
            serde_json::from_str(text).map_or(vec![text.clone()], |it| leaves(&it, with_keys))
        }
        Value::Number(number) => vec![number.as_f64().unwrap().to_string()],
        Value::Bool(flag) => vec![flag.to_string()],
    }
}

/// Parses generated replies, of which every other is damaged, and gives how many were accepted.
fn hold_replies(original: &str, schema: &OutputSchema, judge: &Validator, replies: u64) -> usize {
    let sent = json(schema.schema());
    let is_accepted = |seed: &u64| {
        let mut random = Rng::with_seed(*seed);
        let mut reply = generator::value(&sent, &sent, &mut random, 0);
        let is_damaged = seed % 2 == 1;
        if is_damaged {
            generator::mutate(&mut reply, &mut random);
        }
        let Ok(value) = schema.parse(&reply.to_string()) else {
            return false;
        };
        assert!(
            judge.is_valid(&value),
            "not valid: {value}\nreply: {reply}\nschema: {original}"
        );
        let kept = leaves(&value, true);
        let is_whole = is_damaged || leaves(&reply, false).iter().all(|leaf| kept.contains(leaf));
        assert!(
            is_whole,
            "something is lost: {value}\nreply: {reply}\nschema: {original}"
        );
        true
    };
    (0..replies).filter(is_accepted).count()
}
