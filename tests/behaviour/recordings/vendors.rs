//! Exchanges with the vendors themselves, from the cassettes of other projects. Their outcomes are model-labelled.

use serde_json::{Map, Value, json};
use strictly::{Api, Client, Mode, OutputSchema};

use super::{files, folder, read, response};
use crate::scripted::Server;
use crate::support::shared_http;

/// A schema that `value` fits, so that a new recording needs no new type.
fn schema_of(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let properties: Map<_, _> = fields
                .iter()
                .map(|(name, field)| (name.clone(), schema_of(field)))
                .collect();
            let required: Vec<_> = fields.keys().collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        }
        Value::Array(items) => {
            json!({"type": "array", "items": schema_of(items.first().unwrap_or(&Value::Null))})
        }
        Value::Number(number) => {
            json!({"type": if number.is_f64() { "number" } else { "integer" }})
        }
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::String(_) | Value::Null => json!({"type": ["string", "null"]}),
    }
}

fn output(exchange: &Value) -> OutputSchema {
    let (expected, tool) = (
        &exchange["expect"],
        &exchange["request"]["body"]["tools"][0],
    );
    // A failure's file names no tool and has no value, but its request may offer a tool.
    let offered = [&tool["function"], &tool["functionDeclarations"][0], tool]
        .into_iter()
        .find(|tool| tool["name"].is_string());
    let mut schema = match (
        expected.get("json"),
        offered.and_then(|tool| tool.get("parameters")),
    ) {
        (None, Some(parameters)) => parameters.clone(),
        (value, _) => schema_of(value.unwrap_or(&json!({"is_fruit": true}))),
    };
    schema["title"] = expected
        .get("tool")
        .or(offered.map(|tool| &tool["name"]))
        .cloned()
        .unwrap_or("Answer".into());
    OutputSchema::from_json(&schema.to_string()).unwrap()
}

/// The outcome, in the form of the file's `expect`.
async fn replay(exchange: &Value, seed: u64, http: reqwest::Client) -> Value {
    let server = Server::replying([response(&exchange["response"], seed)]);
    let api = match exchange["api"].as_str().unwrap() {
        "anthropic" => Api::Anthropic,
        "gemini" => Api::Gemini,
        "ollama" => Api::Ollama,
        _ => Api::OpenAi,
    };
    let mode = if exchange["via"] == "tool" {
        Mode::Tool
    } else {
        Mode::JsonSchema
    };
    let client = Client::builder("model")
        .api(api)
        .base_url(server.url())
        .mode(mode)
        .max_attempts(1)
        .http_client(http);
    match client
        .build()
        .unwrap()
        .extract_with(&output(exchange), "input")
        .await
    {
        Ok(value) => json!({"json": value}),
        Err(error) => json!({"error": format!("{:?}", error.kind())}),
    }
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn each_vendors_exchange_gives_its_value_or_its_kind() {
    let (paths, mut wrong) = (files(folder().join("vendors")), Vec::new());
    assert!(paths.len() >= 129, "only {} were found", paths.len());
    let http = shared_http();
    for path in paths {
        let exchange = read(path.clone());
        let mut expected = exchange["expect"].clone();
        expected.as_object_mut().unwrap().remove("tool");
        for seed in 0..4 {
            let outcome = replay(&exchange, seed, http.clone()).await;
            if outcome != expected {
                wrong.push(format!(
                    "{} with seed {seed}: {outcome}, and not {expected}",
                    path.display()
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
