//! What OpenRouter says about a model's endpoints and about a past generation.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::api::json::Lazy;

/// One provider's deployment of a model.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Endpoint {
    /// The name that replies carry, such as `DeepInfra`.
    #[serde(deserialize_with = "or_default")]
    pub provider_name: String,
    /// The name that routes to exactly this endpoint, such as `deepinfra/fp4`.
    #[serde(deserialize_with = "or_default")]
    pub tag: String,
    /// The request parameters that it takes.
    #[serde(deserialize_with = "or_default")]
    pub supported_parameters: Vec<String>,
    /// The precision of its weights.
    #[serde(deserialize_with = "or_default")]
    pub quantization: Option<String>,
    /// Its service tier, such as `flex`, if it serves only requests that ask for that.
    #[serde(deserialize_with = "or_default")]
    pub service_tier: Option<String>,
    /// The most tokens of input and output together.
    #[serde(deserialize_with = "or_default")]
    pub context_length: Option<u64>,
    /// The most tokens of output.
    #[serde(deserialize_with = "or_default")]
    pub max_completion_tokens: Option<u64>,
    /// The share of the last 30 minutes for which it was up, in percent.
    #[serde(deserialize_with = "or_default")]
    pub uptime_last_30m: Option<f64>,
    supports_tool_choice: Value,
    pricing: Value,
}

impl Endpoint {
    /// The name that routes to any endpoint of this provider.
    pub fn slug(&self) -> &str {
        self.tag.split('/').next().unwrap_or_default()
    }

    /// Whether it takes this request parameter.
    pub fn supports(&self, parameter: &str) -> bool {
        self.supported_parameters
            .iter()
            .any(|supported| supported == parameter)
    }

    /// Whether it takes a JSON Schema. It may still treat one as a hint.
    pub fn supports_schemas(&self) -> bool {
        self.supports("structured_outputs")
    }

    /// Whether it can be made to call a named tool.
    pub fn supports_forced_tool(&self) -> bool {
        self.supports("tool_choice") && self.supports_tool_choice["function"] == true
    }

    /// US dollars for one token of input.
    pub fn prompt_price(&self) -> Option<f64> {
        self.pricing["prompt"].as_str()?.parse().ok()
    }

    /// US dollars for one token of output.
    pub fn completion_price(&self) -> Option<f64> {
        self.pricing["completion"].as_str()?.parse().ok()
    }
}

/// OpenRouter's record of one generation. Any part may be absent.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Generation {
    /// The model that ran.
    #[serde(deserialize_with = "or_default")]
    pub model: Option<String>,
    /// The provider that ran it.
    #[serde(deserialize_with = "or_default")]
    pub provider_name: Option<String>,
    /// US dollars.
    #[serde(deserialize_with = "or_default")]
    pub total_cost: Option<f64>,
    /// Billed tokens of input.
    #[serde(deserialize_with = "or_default")]
    pub native_tokens_prompt: Option<u64>,
    /// Billed tokens of output, with reasoning.
    #[serde(deserialize_with = "or_default")]
    pub native_tokens_completion: Option<u64>,
    /// Billed tokens of reasoning.
    #[serde(deserialize_with = "or_default")]
    pub native_tokens_reasoning: Option<u64>,
    /// Milliseconds until the first token.
    #[serde(deserialize_with = "or_default")]
    pub latency: Option<f64>,
    /// Why it ended.
    #[serde(deserialize_with = "or_default")]
    pub finish_reason: Option<String>,
    /// Whether the caller closed it early.
    #[serde(deserialize_with = "or_default")]
    pub cancelled: Option<bool>,
}

/// A real model has a few dozen endpoints, of about a kilobyte each. These limits bound the memory.
const MOST_ENDPOINTS: usize = 256;
const MOST_RECORD_BYTES: usize = 16 << 10;

/// The endpoints in the answer to a lookup. `None` if it is no such answer.
pub(crate) fn read_endpoints(body: &str) -> Option<Vec<Endpoint>> {
    let mut endpoints = Vec::new();
    let is_list = Lazy::of(body)
        .field("data")
        .field("endpoints")
        .each_item(|endpoint| {
            if endpoints.len() < MOST_ENDPOINTS {
                endpoints.extend(read_record(endpoint));
            }
        });
    is_list.then_some(endpoints)
}

pub(crate) fn read_generation(body: &str) -> Option<Generation> {
    read_record(Lazy::of(body).field("data"))
}

fn read_record<T: DeserializeOwned>(record: Lazy<'_>) -> Option<T> {
    record
        .json()
        .filter(|json| json.len() <= MOST_RECORD_BYTES)
        .and_then(|_| record.parse())
}

/// One field of an unforeseen type must not cost the whole record.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(deserializer)?).unwrap_or_default())
}
