//! The user's options, under Ollama's names and in Ollama's places.

use serde_json::{Map, Value, json};

use crate::api::options::{Effort, Reasoning};
use crate::api::parameters::{Parameters, as_list, controlled};

/// The fields of `options` that Ollama's compatible endpoint takes as well.
const COMMON_OPTIONS: [&str; 6] = [
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "seed",
    "stop",
];
/// The other fields of `options`. Anywhere else in a request, Ollama ignores them.
const OWN_OPTIONS: [&str; 13] = [
    "top_k",
    "min_p",
    "typical_p",
    "repeat_penalty",
    "repeat_last_n",
    "num_predict",
    "num_keep",
    "num_ctx",
    "num_batch",
    "num_gpu",
    "main_gpu",
    "num_thread",
    "use_mmap",
];
/// Other fields that have an effect only on `/api/chat`.
const OWN_FIELDS: [&str; 4] = ["options", "keep_alive", "think", "repetition_penalty"];

/// The fields of a request that come from `parameters`, or the reason why Ollama cannot honour one.
pub(super) fn of(parameters: &Parameters) -> Result<Map<String, Value>, String> {
    let mut fields = Map::new();
    let mut options = Map::new();
    for (name, value) in &parameters.fields {
        // Ollama ignores the letter case of a request's fields.
        match (&*name.to_lowercase(), value) {
            ("format", _) => return Err(controlled("format", "mode")),
            ("truncate" | "shift", Value::Bool(false)) => {}
            ("truncate" | "shift", _) => {
                return Err(format!(
                    "`{name}` is always false, or Ollama would drop a part of the prompt in silence"
                ));
            }
            ("options", Value::Object(given)) => given
                .iter()
                .try_for_each(|(name, value)| set_option(&mut options, name, value))?,
            ("options", _) => return Err("the field `options` must be an object".into()),
            ("stop_sequences", _) => set_option(&mut options, "stop", value)?,
            ("repetition_penalty", _) => set_option(&mut options, "repeat_penalty", value)?,
            ("reasoning_effort", _) if value == "none" => set(&mut fields, "think", false.into())?,
            ("reasoning_effort", _) => set(&mut fields, "think", value.clone())?,
            (name, _) if is_option(name) => set_option(&mut options, name, value)?,
            _ => set(&mut fields, name, value.clone())?,
        }
    }
    if let Some(tokens) = parameters.max_tokens {
        set(&mut options, "num_predict", tokens.into())?;
    }
    if let Some(reasoning) = parameters.reasoning {
        set(&mut fields, "think", think(reasoning)?)?;
    }
    if !options.is_empty() {
        fields.insert("options".into(), options.into());
    }
    Ok(fields)
}

/// A field that the user has set, and that Ollama's compatible endpoint would ignore.
pub(super) fn first_ignored_on_v1(parameters: &Parameters) -> Option<&str> {
    parameters
        .fields
        .keys()
        .map(String::as_str)
        .find(|name| OWN_OPTIONS.contains(name) || OWN_FIELDS.contains(name))
}

fn is_option(name: &str) -> bool {
    COMMON_OPTIONS.contains(&name) || OWN_OPTIONS.contains(&name)
}

fn set_option(options: &mut Map<String, Value>, name: &str, value: &Value) -> Result<(), String> {
    match (name, value) {
        ("stop", _) => set(options, name, as_list(value)),
        ("use_mmap", _) | (_, Value::Number(_) | Value::Null) => set(options, name, value.clone()),
        // Ollama would answer with a 500, which looks like an outage.
        _ if is_option(name) => Err(format!("`{name}` must be a number")),
        _ => set(options, name, value.clone()),
    }
}

fn set(fields: &mut Map<String, Value>, name: &str, value: Value) -> Result<(), String> {
    match fields.insert(name.into(), value) {
        // Two spellings of one option are fine as long as they agree.
        Some(earlier) if earlier != fields[name] => Err(format!(
            "Ollama's `{name}` is set twice, to different values"
        )),
        _ => Ok(()),
    }
}

fn think(reasoning: Reasoning) -> Result<Value, &'static str> {
    match reasoning.effort {
        _ if !reasoning.is_on() => Ok(false.into()),
        _ if reasoning.max_tokens.is_some() => {
            Err("Ollama has no budget for reasoning: give an effort instead")
        }
        None => Ok(true.into()),
        Some(effort @ (Effort::Low | Effort::Medium | Effort::High | Effort::Max)) => {
            Ok(json!(effort))
        }
        Some(_) => Err("Ollama's efforts of reasoning are `Low`, `Medium`, `High` and `Max`"),
    }
}
