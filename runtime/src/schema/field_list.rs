//! A schema as an outline. Shown JSON Schema itself, small models tend to answer with it.

use std::fmt::{self, Write};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema<'a> {
    description: String,
    r#type: String,
    r#enum: Vec<Value>,
    #[serde(rename = "$ref")]
    reference: Option<&'a str>,
    #[serde(rename = "anyOf", borrow)]
    branches: Vec<&'a RawValue>,
    items: Option<&'a RawValue>,
    properties: Entries<'a>,
    #[serde(rename = "$defs")]
    definitions: Entries<'a>,
}

/// An object's entries, in their order.
#[derive(Default)]
struct Entries<'a>(Vec<(String, &'a RawValue)>);

const CONSTRAINTS: [&str; 12] = [
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
];

pub(super) fn of(schema: &str) -> String {
    let root: Schema<'_> = serde_json::from_str(schema).unwrap_or_default();
    let mut outline = root.description.clone();
    for (key, field) in &root.properties.0 {
        entry(&mut outline, 0, key, field);
    }
    if !root.definitions.0.is_empty() {
        outline += "\nThe types named above:";
    }
    for (name, definition) in &root.definitions.0 {
        entry(&mut outline, 0, name, definition);
    }
    outline.trim_start().to_owned()
}

fn entry(outline: &mut String, depth: usize, name: &str, schema: &RawValue) {
    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    let summary = summarise(schema, &mut texts, &mut parts);
    let indent = format!("\n{}", "  ".repeat(depth));
    let _ = write!(outline, "{indent}- {name} ({summary})");
    if !texts.is_empty() {
        let _ = write!(
            outline,
            ": {}",
            texts.join("\n").replace('\n', &format!("{indent}  "))
        );
    }
    for (name, part) in parts {
        entry(outline, depth + 1, &name, part);
    }
}

/// Names the type, and collects its descriptions and the parts that need lines of their own.
fn summarise<'a>(
    raw: &'a RawValue,
    texts: &mut Vec<String>,
    parts: &mut Vec<(String, &'a RawValue)>,
) -> String {
    let schema: Schema<'_> = serde_json::from_str(raw.get()).unwrap_or_default();
    texts.extend(Some(schema.description).filter(|text| !text.is_empty()));
    parts.extend(schema.properties.0);
    let mut summary = match (
        schema.reference,
        schema.items,
        &schema.branches[..],
        &schema.r#enum[..],
    ) {
        (Some(reference), ..) => reference.trim_start_matches("#/$defs/").to_owned(),
        (_, Some(items), ..) => format!("list of {}", summarise(items, texts, parts)),
        // An `Option` reads better as "string or null" than as two forms.
        (_, _, [some, null], _) if null.get() == r#"{"type":"null"}"# => {
            summarise(some, texts, parts) + " or null"
        }
        (_, _, branches @ [_, ..], _) => {
            parts.extend(
                branches
                    .iter()
                    .zip(1..)
                    .map(|(branch, number)| (format!("form {number}"), *branch)),
            );
            "one of these forms".to_owned()
        }
        (.., labels @ [_, ..]) => labels
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(" | "),
        _ => schema.r#type,
    };
    let keywords: Entries<'_> = serde_json::from_str(raw.get()).unwrap_or_default();
    for (keyword, value) in keywords
        .0
        .iter()
        .filter(|(keyword, _)| CONSTRAINTS.contains(&&**keyword))
    {
        let _ = write!(summary, ", {keyword} {value}");
    }
    summary
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
