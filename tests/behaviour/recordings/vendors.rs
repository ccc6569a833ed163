//! Exchanges with the vendors themselves, from the cassettes of other projects. Their outcomes are model-labelled.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strictly::{Client, ClientBuilder, Mode, StructuredOutput, structured_output};

use super::{files, folder, read, response, types};
use crate::scripted::Server;

// A tool's name is that of its type.
types! {
    Essay { topic: String, key_points: Vec<String>, summary: String }
    Paper { title: String, authors: Vec<String>, r#abstract: String, keywords: Vec<String> }
    Fruit { is_fruit: bool }
    Place { city: String, country: String }
    Person { name: String, age: u8 }
    Output { output: u8 }
    weather { location: String }
    square_root { number: u32 }
    add { x: u8, y: u8 }
    __mirascope_formatted_output_tool__ { output: u8 }
    get_weather { location: Option<String>, city: Option<String> }
    file_report { summary: String }
}

#[structured_output]
#[derive(Deserialize, Serialize)]
struct get_current_time {}

/// A client for the exchange's protocol, if there is one that can read it.
fn client(exchange: &Value, url: String) -> Option<ClientBuilder> {
    let builder = Client::builder("model");
    match exchange["api"].as_str().unwrap() {
        "chat" => Some(builder.openai_compatible(url)),
        // All protocols share the table of errors.
        _ if exchange["response"]["status"] != 200 => Some(builder.openai_compatible(url)),
        _ => None,
    }
}

/// The outcome in the form of the file's `expect`.
async fn outcome<T: StructuredOutput + Serialize>(client: Client) -> Value {
    match client.extract::<T>("input").await {
        Ok(value) => {
            let mut value = json!(value);
            // Two recordings share a tool's name and not its field, so that type has both as options.
            value.as_object_mut().unwrap().retain(|_, field| !field.is_null());
            json!({"json": value})
        }
        Err(error) => json!({"error": format!("{:?}", error.kind())}),
    }
}

async fn replay(exchange: &Value, seed: u64) -> Option<Value> {
    let server = Server::replying([response(&exchange["response"], seed)]);
    let mode = if exchange["via"] == "tool" { Mode::Tool } else { Mode::JsonSchema };
    let client = client(exchange, server.url())?.mode(mode).max_attempts(1).build().unwrap();
    let expected = &exchange["expect"];
    // A failure's file does not name the tool, but its request does.
    let offered = &exchange["request"]["body"]["tools"][0]["function"]["name"];
    let tool = expected["tool"].as_str().or(offered.as_str()).filter(|_| mode == Mode::Tool);
    let has = |field: &str| expected["json"].get(field).is_some();
    Some(match tool {
        Some("weather") => outcome::<weather>(client).await,
        Some("square_root") => outcome::<square_root>(client).await,
        Some("file_report") => outcome::<file_report>(client).await,
        Some("add") => outcome::<add>(client).await,
        Some("get_weather") => outcome::<get_weather>(client).await,
        Some("get_current_time") => outcome::<get_current_time>(client).await,
        Some("__mirascope_formatted_output_tool__") => outcome::<__mirascope_formatted_output_tool__>(client).await,
        _ if has("topic") => outcome::<Essay>(client).await,
        _ if has("title") => outcome::<Paper>(client).await,
        _ if has("country") => outcome::<Place>(client).await,
        _ if has("age") => outcome::<Person>(client).await,
        _ if has("output") => outcome::<Output>(client).await,
        _ => outcome::<Fruit>(client).await,
    })
}

#[tokio::test]
#[ignore = "needs STRICTLY_OUTSIDE_FILES"]
async fn each_vendors_exchange_gives_its_value_or_its_kind() {
    let (mut replayed, mut wrong) = (0, Vec::new());
    for path in files(folder().join("vendors")) {
        let exchange = read(path.clone());
        let mut expected = exchange["expect"].clone();
        expected.as_object_mut().unwrap().remove("tool");
        for seed in 0..3 {
            let Some(outcome) = replay(&exchange, seed).await else { break };
            replayed += usize::from(seed == 0);
            if outcome != expected {
                wrong.push(format!("{} with seed {seed}: {outcome}, and not {expected}", path.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(replayed >= 79, "only {replayed} were replayed");
}
