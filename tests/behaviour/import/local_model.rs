//! Imported schemas on a real llama.cpp server.

use super::{import, json, judge};

/// The schema of one required property, and a text that has its value.
const CASES: [(&str, &str); 20] = [
    (r#"{"type":"string","minLength":1}"#, "The city is Oslo."),
    (
        r#"{"type":"integer","minimum":1,"maximum":9}"#,
        "There are 4 guests.",
    ),
    (
        r#"{"type":"number","exclusiveMinimum":0}"#,
        "It weighs 2.5.",
    ),
    (r#"{"type":"boolean"}"#, "Yes, it is paid."),
    (r#"{"enum":["red","green"]}"#, "The light is green."),
    (r#"{"enum":[1,2,3]}"#, "The level is 2."),
    (r#"{"const":"v1"}"#, "Version 1."),
    (r#"{"type":["integer","null"]}"#, "The age is 30."),
    (
        r#"{"type":"string","format":"date"}"#,
        "It is due on 2030-05-17.",
    ),
    (
        r#"{"type":"string","pattern":"^[A-Z]{2}\\d{3}$"}"#,
        "The flight is BA117.",
    ),
    (
        r#"{"type":"array","items":{"type":"string"},"minItems":1}"#,
        "The guests are Ann and Bob.",
    ),
    (
        r#"{"items":{"enum":["tea","milk"]},"uniqueItems":true}"#,
        "Buy tea and milk.",
    ),
    (
        r#"{"prefixItems":[{"type":"integer"},{"type":"integer"}],"items":false}"#,
        "The point is (3, 4).",
    ),
    (
        r#"{"properties":{"name":{"type":"string"},"age":{"type":"integer"}},"required":["name"]}"#,
        "Ann is 30.",
    ),
    (
        r#"{"additionalProperties":{"type":"integer"}}"#,
        "apples: 3",
    ),
    (
        r##"{"$ref":"#/properties/answer/$defs/n","$defs":{"n":{"type":"integer"}}}"##,
        "The count is 7.",
    ),
    (
        r#"{"allOf":[{"properties":{"x":{"type":"integer"}}},{"required":["x"]}]}"#,
        "x is 5.",
    ),
    (
        r#"{"oneOf":[{"type":"integer"},{"type":"boolean"}]}"#,
        "The answer is 12.",
    ),
    (
        r#"{"oneOf":[{"properties":{"by":{"const":"cash"}},"required":["by"]},
            {"properties":{"by":{"const":"card"},"last4":{"type":"integer"}},"required":["by"]}]}"#,
        "Paid in cash.",
    ),
    (r#"{"type":"integer","not":{"const":0}}"#, "The floor is 6."),
];

#[tokio::test]
#[ignore = "needs a local model"]
async fn twenty_imported_schemas_get_valid_values() {
    let client = crate::local_model::client();
    let mut failures = Vec::new();
    for (property, text) in CASES {
        let original = format!(
            r#"{{"type":"object","properties":{{"answer":{property}}},"required":["answer"]}}"#
        );
        let result = client
            .extract_with(&import(&original), text)
            .max_tokens(80)
            .await;
        let Ok(value) = result
            .inspect_err(|error| failures.push(format!("{property}: {error} {:?}", error.reply())))
        else {
            continue;
        };
        println!("{text} {value}");
        assert!(
            judge(&json(&original)).unwrap().is_valid(&value),
            "{property}: {value}"
        );
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
