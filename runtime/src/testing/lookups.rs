//! The fake's catalogue and generation records.

use serde_json::{Value, json};

use super::body::Origin;
use super::script::Script;
use super::state::State;
use super::{FakeEndpoint, Received, Reply};

impl State {
    pub(super) fn look_up(&mut self, request: Received) -> Script {
        let path = request.path.strip_prefix("/api/v1/").unwrap_or_default();
        let model = path
            .strip_prefix("models/")
            .and_then(|rest| rest.strip_suffix("/endpoints"));
        let found = match (model, path.strip_prefix("generation?id=")) {
            (Some(model), _) => self.catalogue(model).ok_or("Model not found"),
            (_, Some(id)) => self.generation(id).ok_or("Generation not found"),
            _ => Err("Not Found"),
        };
        let reply = self.lookup_reply.clone().unwrap_or_else(|| match found {
            // A client for Ollama asks this before it sends an image.
            _ if request.path.ends_with("/api/show") => Reply::http(
                200,
                "application/json",
                json!({"capabilities": ["completion", "tools", "vision"]}).to_string(),
            ),
            Ok(data) => Reply::http(200, "application/json", json!({"data": data}).to_string()),
            Err(message) => Reply::error(404, message, Value::Null),
        });
        let script = Script::new(
            &reply,
            &request,
            &Origin {
                id: "",
                model: "",
                provider: None,
                serial: 0,
            },
        );
        if self.keeps_records {
            self.lookups.push(request);
        }
        script
    }

    fn catalogue(&self, model: &str) -> Option<Value> {
        let endpoints: Vec<Value> = self
            .endpoints
            .iter()
            .filter(|endpoint| endpoint.serves(model))
            .map(listing)
            .collect();
        (!endpoints.is_empty()).then(|| json!({"id": model, "endpoints": endpoints}))
    }

    /// A record is never there when it is first asked for.
    fn generation(&mut self, id: &str) -> Option<Value> {
        let (record, was_asked_for) = self.generations.get_mut(id)?;
        std::mem::replace(was_asked_for, true).then(|| record.clone())
    }
}

fn listing(endpoint: &FakeEndpoint) -> Value {
    let price = format!("{:.12}", endpoint.price / 1e6);
    let forced = endpoint.can_force_tool;
    json!({
        "provider_name": endpoint.name,
        "tag": endpoint.tag,
        "supported_parameters": endpoint.parameters,
        "supports_tool_choice": {"none": true, "auto": true, "required": forced, "function": forced},
        "pricing": {"prompt": price, "completion": price, "discount": 0},
        "context_length": 128_000,
        "max_completion_tokens": null,
        "quantization": null,
        "status": 0,
    })
}
