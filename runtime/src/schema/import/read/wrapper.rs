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
const KEYWORDS: [&str; 11] =
    ["$schema", "$ref", "properties", "items", "allOf", "anyOf", "oneOf", "enum", "const", "not", "required"];

pub struct Found<'a> {
    pub schema: &'a Json,
    pub path: String,
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
}

pub fn unwrap(document: &Json) -> Result<Found<'_>, SchemaProblem> {
    let mut found = Found { schema: document, path: "#".into(), name: None, description: None };
    loop {
        let json = found.schema;
        let (step, inner) = match json.items() {
            Some([only]) => ("0", only),
            Some(several) => {
                let cause = format!("this is a list of {} tools or schemas, and one is needed", several.len());
                return Err(SchemaProblem::new(&found.path, &cause, "import each by itself"));
            }
            None if is_schema(json) => return Ok(found),
            None => {
                match HOLDERS.iter().find_map(|key| Some((*key, json.get(key).filter(|it| it.scalar().is_none())?))) {
                    Some(holder) => holder,
                    None => {
                        return look_alike(json).map_or(Ok(()), |cause| Err(no_schema(&found, cause))).map(|()| found);
                    }
                }
            }
        };
        found.name = json.text("name").or(found.name);
        found.description = json.text("description").or(found.description);
        found.path = child(&found.path, step);
        found.schema = inner;
    }
}

fn is_schema(json: &Json) -> bool {
    let has_type = json.get("type").is_some_and(|kind| kind.items().is_some())
        || json.text("type").is_some_and(|name| super::kind_named(name).is_some());
    has_type || KEYWORDS.iter().any(|key| json.get(key).is_some())
}

/// Unknown keywords are annotations, so these would pass for schemas that allow everything.
fn look_alike(json: &Json) -> Option<&'static str> {
    let members = json.members()?;
    if matches!(json.text("type"), Some("function" | "json_schema" | "json_object")) {
        Some("this wrapper holds no schema")
    } else if json.get("openapi").or(json.get("swagger")).is_some() {
        Some("this is a whole OpenAPI document, and not one of its schemas")
    } else if !members.is_empty() && !members.iter().any(|(key, _)| super::is_keyword(key)) {
        Some("this has none of JSON Schema's keywords, so it seems to be a value or a bare list of properties")
    } else {
        None
    }
}

fn no_schema(found: &Found, cause: &str) -> SchemaProblem {
    SchemaProblem::new(&found.path, cause, r#"give a schema such as {"type": "object", "properties": {..}}"#)
}
