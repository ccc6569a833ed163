//! Finds the schema in a tool definition, a `response_format` or a request.

use super::json::{Json, child};
use crate::schema::SchemaProblem;

/// The keys under which OpenAI, Anthropic, Gemini and MCP put a schema, or something that holds one.
const HOLDERS: [&str; 16] = [
    "response_format",
    "json_schema",
    "schema",
    "function",
    "parameters",
    "parametersJsonSchema",
    "input_schema",
    "inputSchema",
    "output_config",
    "output_format",
    "text",
    "format",
    "tools",
    "functions",
    "functionDeclarations",
    "result",
];

/// An object with one of these is a schema, whatever else it has.
const KEYWORDS: [&str; 10] = [
    "$schema",
    "$ref",
    "properties",
    "items",
    "allOf",
    "anyOf",
    "oneOf",
    "enum",
    "const",
    "not",
];

const GIVE_A_SCHEMA: &str = r#"give a schema such as {"type": "object", "properties": {..}}"#;

pub struct Found<'a> {
    pub schema: &'a Json,
    pub path: String,
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
}

pub fn unwrap(document: &Json) -> Result<Found<'_>, SchemaProblem> {
    let mut found = Found {
        schema: document,
        path: "#".into(),
        name: None,
        description: None,
    };
    // Each round takes off one wrapper, such as `tools`, its only item, `function` and
    // `parameters`.
    loop {
        let json = found.schema;
        let (step, inner) = match json.items() {
            Some([only]) => ("0", only),
            Some(several) => {
                let cause = format!(
                    "this is a list of {} tools or schemas, and one is needed",
                    several.len()
                );
                return Err(SchemaProblem::new(
                    &found.path,
                    &cause,
                    "import each by itself",
                ));
            }
            None if is_schema(json) => return Ok(found),
            None => match (holder(json), look_alike(json)) {
                (Some(holder), _) => holder,
                (None, Some(cause)) => {
                    return Err(SchemaProblem::new(&found.path, cause, GIVE_A_SCHEMA));
                }
                (None, None) => return Ok(found),
            },
        };
        if json
            .get("required")
            .is_some_and(|required| required.items().is_some())
        {
            let cause = "`required` stands beside the schema, where it has no effect";
            return Err(SchemaProblem::new(
                &child(&found.path, "required"),
                cause,
                &format!("move it into `{step}`"),
            ));
        }
        // The innermost name and description are the most specific.
        found.name = json.text("name").or(found.name);
        found.description = json.text("description").or(found.description);
        found.path = child(&found.path, step);
        found.schema = inner;
    }
}

fn holder(json: &Json) -> Option<(&'static str, &Json)> {
    HOLDERS
        .into_iter()
        .find_map(|key| Some((key, json.get(key).filter(|inner| inner.scalar().is_none())?)))
}

fn is_schema(json: &Json) -> bool {
    let has_type = json
        .get("type")
        .is_some_and(|json_type| json_type.items().is_some())
        || json
            .text("type")
            .is_some_and(|name| super::type_named(name).is_some());
    has_type || KEYWORDS.iter().any(|key| json.get(key).is_some())
}

/// Says what `json` seems to be, if it is no schema. Unknown keywords are mere annotations, so it
/// would otherwise pass for a schema that allows everything.
fn look_alike(json: &Json) -> Option<&'static str> {
    // A tool or a value may have a `title` or a `description` too, so those decide nothing.
    let keys = json.members()?.iter().map(|(key, _)| key.as_str());
    let keys: Vec<&str> = keys
        .filter(|key| !["title", "description", "default", "examples"].contains(key))
        .collect();
    if matches!(
        json.text("type"),
        Some("function" | "json_schema" | "json_object")
    ) {
        Some("this wrapper holds no schema")
    } else if json.get("openapi").or(json.get("swagger")).is_some() {
        Some("this is a whole OpenAPI document, and not one of its schemas")
    } else if !keys.is_empty() && !keys.into_iter().any(super::is_keyword) {
        Some(
            "no keyword here describes a value, so this seems to be data, bare properties or a tool without a schema",
        )
    } else {
        None
    }
}
