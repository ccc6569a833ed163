//! Schema files as people save them.

use super::{import, refusal};

const PLAIN: &str =
    "{\n\"type\": \"object\",\n\"properties\": {\"city\": {\"type\": \"string\"}}\n}";

#[test]
fn a_wrapper_gives_the_schema_and_its_name() {
    let function =
        format!(r#"{{"type":"function","function":{{"name":"trip","parameters":{PLAIN}}}}}"#);
    let format = format!(
        r#"{{"type":"json_schema","json_schema":{{"name":"trip","strict":true,"schema":{PLAIN}}}}}"#
    );
    for wrapped in [
        format!(r#"{{"type":"function","name":"trip","parameters":{PLAIN}}}"#),
        format!(r#"{{"name":"trip","input_schema":{PLAIN}}}"#),
        format!(
            r#"{{"result":{{"tools":[{{"name":"trip","title":"Trip","inputSchema":{PLAIN}}}]}}}}"#
        ),
        format!(r#"{{"model":"m","response_format":{format}}}"#),
        format!("[{function}]"),
        function,
        format,
    ] {
        let schema = import(&wrapped);
        assert_eq!(
            (schema.name(), schema.schema()),
            ("trip", import(PLAIN).schema())
        );
    }
}

#[test]
fn a_schema_with_the_keys_of_a_wrapper_is_a_schema() {
    let text = r#"{"type":"string"}"#;
    let schema = import(&format!(
        r#"{{"title":"Tool","properties":{{"name":{text},"schema":{text},"parameters":{text}}}}}"#
    ));
    assert!(
        schema
            .schema()
            .contains(r#""required":["name","schema","parameters"]"#)
    );
    assert_eq!(schema.name(), "Tool");
}

#[test]
fn a_tool_without_arguments_takes_an_empty_object() {
    assert_eq!(
        import(r#"{"type":"object","properties":{}}"#)
            .parse("{}")
            .unwrap(),
        serde_json::json!({})
    );
}

#[test]
fn marks_line_ends_and_harmless_repeats_change_nothing() {
    let repeated = PLAIN.replacen('{', r#"{"type":"object","#, 1);
    for saved in [
        format!("\u{FEFF}{PLAIN}"),
        PLAIN.replace('\n', "\r\n"),
        repeated,
    ] {
        assert_eq!(import(&saved).schema(), import(PLAIN).schema());
    }
}

#[test]
fn what_is_no_schema_gets_its_cause() {
    for (text, cause) in [
        ("{\"type\": \"string\",\r\n}", "trailing comma"),
        ("{\"enum\": [1,]}", "trailing comma"),
        ("{\n  // A note.\n  \"type\": \"string\"}", "no comments"),
        ("{\"type\": \"string\" /* A note. */}", "no comments"),
        ("{'type': 'string'}", "double quotes"),
        ("```json\n{}\n```", "fence"),
        ("type: object", "YAML"),
        ("{\"type\": ", "ends too soon"),
        (" \n", "empty"),
        (
            r#"{"type":"string","type":"integer"}"#,
            "`type` is here twice",
        ),
        (
            r#"[{"name":"a","parameters":{}},{"name":"b","parameters":{}}]"#,
            "a list of 2 tools",
        ),
        (r#"{"type":"json_object"}"#, "holds no schema"),
        (r#"{"city":"Oslo"}"#, "no keyword here"),
        (
            r#"{"name":"ping","description":"Takes nothing."}"#,
            "a tool without a schema",
        ),
        (
            r#"{"name":"a","parameters":{"type":"object"},"required":["b"]}"#,
            "move it into `parameters`",
        ),
        (r#"{"openapi":"3.0.0"}"#, "OpenAPI document"),
        ("7", "not a schema"),
    ] {
        assert!(refusal(text).contains(cause), "{text}: {}", refusal(text));
    }
}
