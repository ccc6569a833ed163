//! The user's options, under Gemini's names and in Gemini's places.

use serde_json::{Map, Value, json};

use crate::api::options::{Effort, Reasoning};
use crate::api::parameters::{Parameters, as_list, controlled};
use crate::call::adaptation::Adaptations;

/// The fields that belong in `generationConfig`, and that the user may give without it.
const CONFIG_FIELDS: [&str; 10] = [
    "temperature",
    "topP",
    "topK",
    "seed",
    "frequencyPenalty",
    "presencePenalty",
    "stopSequences",
    "mediaResolution",
    "responseLogprobs",
    "logprobs",
];
/// Every model that takes a budget for reasoning takes one in this range.
const LEAST_BUDGET: u32 = 512;
const MOST_BUDGET: u32 = 24_576;

#[derive(Default)]
pub(super) struct Fields {
    /// The fields of the body itself.
    pub outer: Map<String, Value>,
    /// Those of its `generationConfig`.
    pub config: Map<String, Value>,
}

impl Fields {
    /// The fields that come from `parameters`, or the reason why Gemini cannot honour one.
    pub fn of(parameters: &Parameters, applied: Adaptations) -> Result<Self, String> {
        let mut fields = Self::default();
        for (name, value) in &parameters.fields {
            match (&*camel_case(name), value) {
                ("generationConfig", Value::Object(config)) => config
                    .iter()
                    .try_for_each(|(name, value)| fields.set(name, value, true))?,
                ("generationConfig", _) => {
                    return Err(format!("the field `{name}` must be an object"));
                }
                _ => fields.set(name, value, false)?,
            }
        }
        if let Some(tokens) = parameters.max_tokens {
            fields
                .config
                .insert("maxOutputTokens".into(), tokens.into());
        }
        if let Some(reasoning) = parameters.reasoning {
            fields.config.insert(
                "thinkingConfig".into(),
                thinking(reasoning, parameters.max_tokens, applied)?,
            );
        }
        Ok(fields)
    }

    fn set(&mut self, given: &str, value: &Value, is_in_config: bool) -> Result<(), String> {
        let name = camel_case(given);
        let (name, value) = match &*name {
            "minP" | "repetitionPenalty" => return Err(format!("Gemini has no `{given}`")),
            "seed"
                if value
                    .as_i64()
                    .is_none_or(|seed| i32::try_from(seed).is_err()) =>
            {
                return Err("Gemini's `seed` is a whole number of 32 bits".into());
            }
            "contents" => return Err(controlled(given, "user_message")),
            "systemInstruction" => return Err(controlled(given, "system")),
            "toolConfig" | "responseMimeType" | "responseSchema" | "responseJsonSchema"
            | "responseFormat" => {
                return Err(controlled(given, "mode"));
            }
            "candidateCount" => return Err(controlled(given, "max_attempts")),
            "maxOutputTokens" => return Err(controlled(given, "max_tokens")),
            "thinkingConfig" | "reasoningEffort" => return Err(controlled(given, "reasoning")),
            "stop" | "stopSequences" => ("stopSequences", as_list(value)),
            name => (name, value.clone()),
        };
        // Users write `temperature` at the top level, as they do for every other protocol.
        let place = if is_in_config || CONFIG_FIELDS.contains(&name) {
            &mut self.config
        } else {
            &mut self.outer
        };
        match place.insert(name.to_owned(), value) {
            Some(_) => Err(format!("Gemini's `{name}` is set twice")),
            None => Ok(()),
        }
    }

    /// Whether the reasoning is given as a level, which only newer models take.
    pub fn has_level(&self) -> bool {
        self.config
            .get("thinkingConfig")
            .is_some_and(|thinking| thinking.get("thinkingLevel").is_some())
    }
}

fn thinking(
    reasoning: Reasoning,
    token_cap: Option<u32>,
    applied: Adaptations,
) -> Result<Value, &'static str> {
    let (name, amount) = match (reasoning.max_tokens, reasoning.effort) {
        _ if !reasoning.is_on() => return Ok(json!({"thinkingBudget": 0})),
        (Some(budget), _) => ("thinkingBudget", json!(budget)),
        // With -1, the model decides.
        (None, None) => ("thinkingBudget", json!(-1)),
        (None, Some(Effort::Max)) => {
            return Err("Gemini's greatest effort of reasoning is `XHigh`");
        }
        // The model has refused a level, so the effort becomes a share of the tokens.
        (None, Some(_)) if applied.has(Adaptations::REASONING_AS_BUDGET) => {
            let tokens = token_cap.map_or(MOST_BUDGET, |cap| cap.min(MOST_BUDGET));
            (
                "thinkingBudget",
                json!(reasoning.share_of(tokens).max(LEAST_BUDGET)),
            )
        }
        (None, Some(effort)) => (
            "thinkingLevel",
            json!(json!(effort).as_str().map(str::to_uppercase)),
        ),
    };
    Ok(json!({name: amount, "includeThoughts": !reasoning.exclude}))
}

/// Gemini reads `top_p` and `topP` as one field.
fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut spelled = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        spelled.extend(
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters),
        );
    }
    spelled
}
