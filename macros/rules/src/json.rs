//! The fragments of JSON that a shape carries, so that rendering only has to join them.

use crate::{Constraint, Value};

/// The content of a JSON string.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' => escaped.push_str("\\\""),
            '\\' => escaped.push_str("\\\\"),
            '\n' => escaped.push_str("\\n"),
            '\0'..='\x1f' => escaped.push_str(&format!("\\u{:04x}", character as u32)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The items of a JSON list of strings.
pub fn strings<'a>(items: impl Iterator<Item = &'a str>) -> String {
    items
        .map(|item| format!("\"{}\"", escape(item)))
        .collect::<Vec<_>>()
        .join(",")
}

/// A constraint as a keyword, with a comma before it.
pub fn keyword(constraint: &Constraint) -> String {
    let value = match &constraint.value {
        Value::Number { digits, .. } => digits.clone(),
        Value::Count(count) => count.to_string(),
        Value::Pattern(pattern) => format!("\"{}\"", escape(&pattern.explicit)),
        Value::Format(format) => format!("\"{}\"", format.name()),
        Value::Nothing => "true".into(),
    };
    format!(",\"{}\":{value}", constraint.keyword.json)
}

/// `name` in the letters, digits and underscores that providers take, of which there may be 64.
pub fn schema_name(name: &str) -> String {
    if !name.contains(|character: char| character.is_ascii_alphanumeric()) {
        return "Output".into();
    }
    name.chars()
        .map(|character| {
            if character.is_ascii_alphanumeric() {
                character
            } else {
                '_'
            }
        })
        .take(64)
        .collect()
}
