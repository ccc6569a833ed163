//! Seeded properties of the engine.

use fastrand::Rng;
use serde_json::Value;
use strictly::parse;
use strictly_tests::properties::hold;
use strictly_tests::{Medley, One};

use crate::schema::generator;
use crate::support::schema;

/// Valid replies, with keys in any order and whitespace anywhere.
pub fn replies(count: usize, random: &mut Rng) -> Vec<(String, Medley)> {
    let schema = schema::<Medley>();
    let valid = std::iter::repeat_with(|| {
        let value = generator::value(&schema, &schema, random, 2);
        let medley = parse::<Medley>(&value.to_string()).ok()?;
        assert_eq!(
            serde_json::from_value::<Medley>(value.clone()).unwrap(),
            medley
        );
        Some((shuffled(&value, random), medley))
    });
    valid.flatten().take(count).collect()
}

fn shuffled(value: &Value, random: &mut Rng) -> String {
    let space = random.choice(["", "", " ", "\r\n\t"]).unwrap();
    match value {
        Value::Object(fields) => {
            let mut entries: Vec<_> = fields
                .iter()
                .map(|(key, value)| format!("{key:?}{space}:{}", shuffled(value, random)))
                .collect();
            random.shuffle(&mut entries);
            format!("{{{space}{}}}", entries.join(","))
        }
        Value::Array(items) => {
            format!(
                "[{}{space}]",
                items
                    .iter()
                    .map(|item| shuffled(item, random))
                    .collect::<Vec<_>>()
                    .join(",")
            )
        }
        scalar => format!("{space}{scalar}{space}"),
    }
}

#[test]
fn any_split_gives_the_value_and_takes_nothing_back() {
    let mut random = Rng::with_seed(1);
    for (reply, value) in replies(60, &mut random) {
        assert_eq!(parse::<Medley>(&reply).unwrap(), value);
        hold::<Medley>(&reply, || random.usize(1..24));
    }
}

#[test]
fn no_proper_prefix_is_accepted() {
    for (reply, _) in replies(25, &mut Rng::with_seed(2)) {
        for (end, _) in reply.char_indices() {
            assert!(parse::<Medley>(&reply[..end]).is_err(), "{}", &reply[..end]);
        }
    }
}

const FRAGMENTS: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\"",
    "\\",
    " ",
    "\n",
    "-",
    "0",
    "1",
    ".",
    "e",
    "+",
    "é",
    "\u{feff}",
    "\u{1}",
    "'",
    "<",
    "```",
    "null",
    "true",
    "tru",
    "\"n\"",
    "\"data\":",
    "{\"n\":",
    "{\"n\":[1]}",
    "\\u00e9",
    "\\ud83e",
    "\\\"",
    "<think>",
    "</think>",
    "[THINK]",
    "[/THINK]",
    "<|channel|>final",
    "◁",
    "<answer>",
    "So:",
    "\u{a0}",
    "word",
    "\"kind\"",
];

#[test]
fn damaged_replies_never_panic_and_keep_serde_jsons_grammar() {
    let mut random = Rng::with_seed(3);
    for (reply, _) in replies(25, &mut random) {
        for _ in 0..25 {
            let mut damaged = reply.clone();
            for _ in 0..random.usize(1..3) {
                let start = damaged.floor_char_boundary(random.usize(..=damaged.len()));
                let end = damaged.floor_char_boundary(start + random.usize(..3));
                damaged.replace_range(start..end, random.choice(FRAGMENTS).unwrap());
            }
            hold::<Medley>(&damaged, || random.usize(1..80));
        }
    }
}

#[test]
fn arbitrary_fragments_never_panic_and_keep_serde_jsons_grammar() {
    let mut random = Rng::with_seed(4);
    for round in 0..20_000 {
        let middle: String = (0..random.usize(..7))
            .map(|_| *random.choice(FRAGMENTS).unwrap())
            .collect();
        let reply = if round % 2 == 0 {
            middle
        } else {
            format!("{{\"n\":{middle}}}")
        };
        hold::<One<Option<Vec<f64>>>>(&reply, || random.usize(1..4));
        hold::<Vec<Option<String>>>(&reply, || random.usize(1..4));
    }
}
