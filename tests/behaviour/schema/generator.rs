//! Seeded values for a schema, and seeded damage to them. It reads only the schema's JSON.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Strings for a format, or for a word in a pattern or a description: some valid, some nearly so.
const STRINGS: &[(&str, &[&str])] = &[
    (
        "JSON text inside",
        &[
            "{}",
            r#"{"a":1,"word":[null]}"#,
            r#""a""#,
            "[1,1]",
            "[]",
            "2.5",
            "3",
            "null",
            "true",
            "{",
        ],
    ),
    (
        "zone",
        &[
            "2030-07-01T12:00:00+02:00[Europe/Paris]",
            "2030-07-01T12:00:00+05:00[Europe/Paris]",
        ],
    ),
    (
        "date-time",
        &[
            "2030-12-31T23:59:00Z",
            "1999-01-02T03:04:05.678-07:30",
            "2030-12-31T23:59:00",
            "2016-12-31T23:59:60Z",
        ],
    ),
    (
        "YYYY-MM-DDT",
        &[
            "2030-12-31T23:59:00",
            "1999-01-02T03:04:05.678",
            "2030-02-30T00:00:00",
        ],
    ),
    (
        "HH:MM:SS",
        &["23:59:00", "03:04:05.678", "24:00:00", "23:59:00Z"],
    ),
    (
        "\"date\"",
        &["2030-12-31", "2028-02-29", "2030-02-29", "2030-1-2"],
    ),
    ("\"time\"", &["23:59:00Z", "03:04:05.6+01:00", "23:59:00"]),
    ("duration", &["P1DT12H", "PT5M", "P2W", "P", "P1DT"]),
    (
        "email",
        &[
            "a.b@example.com",
            "x+y@example.org",
            "a..b@example.com",
            "nobody",
        ],
    ),
    ("hostname", &["example.com", "a-b.example", "-a.example"]),
    ("IPv4 or", &["192.0.2.1", "2001:db8::1", "192.0.2"]),
    ("ipv4", &["192.0.2.1", "0.0.0.0", "192.0.2.256"]),
    ("ipv6", &["2001:db8::1", "::", "2001:::1"]),
    (
        "uuid",
        &[
            "67e55044-10b1-426f-9247-bb680e5fe0c8",
            "67E55044-10B1-426F-9247-BB680E5FE0C9",
            "67e5504410b1426f9247bb680e5fe0c8",
        ],
    ),
    (
        "\"uri\"",
        &["https://example.com/a?b=c#d", "urn:isbn:1", "a b"],
    ),
    (
        "URL",
        &[
            "https://example.com/a?b=c",
            "mailto:a@example.com",
            "example.com",
        ],
    ),
    (
        "decimal",
        &[
            "12.50",
            "-0.1",
            "7",
            "0.12345678901234567890123456789012",
            "1e3",
            "12,50",
        ],
    ),
    ("single character", &["a", "é", "🧾", "ab"]),
    ("[0-9]{4}", &["0042", "9999", "42"]),
    (
        "",
        &[
            "",
            "a",
            "word",
            "two words",
            "quote \" and \\ and \n",
            "é名🧾",
            "a string of rather more than sixteen bytes",
            "12",
        ],
    ),
];

pub fn value(schema: &Value, root: &Value, random: &mut Rng, depth: usize) -> Value {
    if let Some(reference) = schema["$ref"].as_str() {
        return value(
            root.pointer(&reference[1..]).unwrap(),
            root,
            random,
            depth + 1,
        );
    }
    if let Some(branches) = schema["anyOf"].as_array() {
        // The last branch is null where there is one, which ends a recursion.
        let mut branch = if depth > 6 {
            branches.last()
        } else {
            random.choice(branches)
        }
        .unwrap()
        .clone();
        branch["description"] = schema["description"].clone();
        return value(&branch, root, random, depth + 1);
    }
    if let Some(labels) = schema["enum"].as_array() {
        return random.choice(labels).unwrap().clone();
    }
    match schema["type"].as_str().unwrap() {
        "object" => {
            let properties = schema["properties"].as_object().unwrap();
            properties
                .iter()
                .map(|(key, schema)| (key.clone(), value(schema, root, random, depth + 1)))
                .collect::<Map<_, _>>()
                .into()
        }
        "array" => {
            let mut items = schema["items"].clone();
            items["description"] =
                format!("{} {}", schema["description"], items["description"]).into();
            let most = if schema["description"].to_string().contains("list of one") {
                1
            } else {
                3
            };
            (0..if depth > 4 { 0 } else { random.usize(..=most) })
                .map(|_| value(&items, root, random, depth + 1))
                .collect()
        }
        "string" => {
            let hints = schema.to_string();
            let (_, samples) = STRINGS
                .iter()
                .find(|(hint, _)| hints.contains(hint))
                .unwrap();
            json!(
                samples[if random.bool() {
                    0
                } else {
                    random.usize(..samples.len())
                }]
            )
        }
        "integer" => integer(random),
        "number" => json!(f64::from(random.i32(-40..400)) / 4.0),
        "boolean" => random.bool().into(),
        _ => Value::Null,
    }
}

fn integer(random: &mut Rng) -> Value {
    match random.u8(..12) {
        0 => json!(u64::MAX >> (8 * random.u8(..8))),
        1 => json!((i64::MIN >> (8 * random.u8(..8))).saturating_sub(random.i64(0..2))),
        2 => json!(random.i64(-2..300)),
        _ => json!(random.u8(..12)),
    }
}

/// Changes one place.
pub fn mutate(value: &mut Value, random: &mut Rng) {
    match value {
        Value::Object(fields) if !fields.is_empty() && random.u8(..8) > 0 => {
            let key = random.choice(fields.keys()).unwrap().clone();
            match random.u8(..8) {
                0 => drop(fields.remove(&key)),
                1 => drop(fields.insert("stranger".into(), json!(1))),
                _ => mutate(&mut fields[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() && random.u8(..4) > 0 => {
            let index = random.usize(..items.len());
            match random.u8(..4) {
                0 => items.push(items[index].clone()),
                _ => mutate(&mut items[index], random),
            }
        }
        _ => {
            let others = [
                json!(null),
                json!(true),
                json!(7),
                json!(-1),
                json!(7.5),
                json!("7"),
                json!("LOW"),
                json!([]),
                json!([1]),
                json!({}),
            ];
            *value = random.choice(others).unwrap();
        }
    }
}
