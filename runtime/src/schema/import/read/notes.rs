//! Reads the annotations that help a model.

use super::json::Json;
use crate::schema::import::format::StringFormat;
use crate::schema::import::graph::Node;

const MOST_EXAMPLES: usize = 3;
/// A longer default or example costs more tokens than it is worth.
const MOST_SAMPLE_BYTES: usize = 200;

/// A node without assertions.
pub fn of(json: &Json) -> Node {
    let text = |key| json.text(key).unwrap_or_default().trim().to_owned();
    let sample = |json: &Json| {
        Some(json.to_value().to_string()).filter(|text| text.len() <= MOST_SAMPLE_BYTES)
    };
    let listed = json
        .get("examples")
        .and_then(Json::items)
        .unwrap_or_default();
    let examples: Vec<_> = listed
        .iter()
        .chain(json.get("example"))
        .filter_map(sample)
        .take(MOST_EXAMPLES)
        .collect();
    let unknown_format = json
        .text("format")
        .filter(|name| StringFormat::named(name).is_none());
    let hints = [
        unknown_format.map(|name| format!("In the format {name}.")),
        json.text("contentMediaType")
            .map(|name| format!("Its media type is {name}.")),
        json.text("contentEncoding")
            .map(|name| format!("Encoded as {name}.")),
        json.get("default")
            .and_then(sample)
            .filter(|text| text != "null")
            .map(|text| format!("The default is {text}.")),
        (!examples.is_empty()).then(|| format!("For example: {}.", examples.join(", "))),
        (json.flag("deprecated") == Some(true)).then(|| "Deprecated.".to_owned()),
    ];
    let hints = hints.into_iter().flatten().collect();
    Node {
        title: text("title"),
        description: text("description"),
        hints,
        ..Node::default()
    }
}
