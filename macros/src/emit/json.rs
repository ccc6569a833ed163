//! The fragments of JSON that are cheaper to join here than in a constant.

use strictly_rules::Value;

use crate::keyword::Constraint;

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
    items.map(|item| format!("\"{}\"", escape(item))).collect::<Vec<_>>().join(",")
}

/// The constraints that are sent, each with a comma before it.
pub fn keywords(constraints: &[Constraint]) -> String {
    let keyword = |constraint: &Constraint| {
        let value = match &constraint.meaning.value {
            Value::Number { digits, .. } => digits.clone(),
            Value::Count(count) => count.to_string(),
            Value::Pattern(pattern) => format!("\"{}\"", escape(&pattern.explicit)),
            Value::Format(format) => format!("\"{}\"", format.name()),
            Value::Nothing => "true".into(),
        };
        format!(",\"{}\":{value}", constraint.meaning.keyword.json)
    };
    constraints.iter().filter(|constraint| constraint.is_sent).map(keyword).collect()
}

/// `name` in the letters, digits and underscores that providers take, of which there may be 64.
pub fn schema_name(name: &str) -> String {
    if !name.contains(|character: char| character.is_ascii_alphanumeric()) {
        return "Output".into();
    }
    name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }).take(64).collect()
}
