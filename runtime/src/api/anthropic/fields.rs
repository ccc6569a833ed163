//! The user's options, under Anthropic's names, and the token cap that it demands.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::api::options::Effort;
use crate::api::parameters::{Parameters, as_list, controlled};
use crate::call::adaptation::Adaptations;

/// The cap if the user sets none. Every model since Claude 3.7 takes it.
const DEFAULT_CAP: u32 = 32_000;
/// The limits of Claude 3.5 and of Claude 3.
const LOWER_CAP: u32 = 8_192;
const LOWEST_CAP: u32 = 4_096;
const LEAST_BUDGET: u32 = 1_024;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Thinking {
    Disabled,
    Adaptive {
        display: &'static str,
    },
    Enabled {
        budget_tokens: u32,
        display: &'static str,
    },
}

/// How much the model may write and reason in one attempt.
pub(super) struct TokenLimits {
    pub max_tokens: u32,
    pub thinking: Option<Thinking>,
    pub effort: Option<Effort>,
    /// The changes that can be made to it.
    pub possible: Adaptations,
}

/// The fields of a request that come from `parameters`, or the reason why Anthropic cannot honour one.
pub(super) fn of(parameters: &Parameters) -> Result<Map<String, Value>, String> {
    let mut fields = Map::new();
    for (name, value) in &parameters.fields {
        let (name, value) = match &**name {
            "min_p" | "frequency_penalty" | "presence_penalty" | "repetition_penalty" | "seed" => {
                return Err(format!("Anthropic has no `{name}`"));
            }
            "system" => return Err(controlled(name, "system")),
            "output_config" | "output_format" => return Err(controlled(name, "mode")),
            "thinking" | "reasoning_effort" => return Err(controlled(name, "reasoning")),
            "stop" | "stop_sequences" => ("stop_sequences", as_list(value)),
            name => (name, value.clone()),
        };
        if fields.insert(name.to_owned(), value).is_some() {
            return Err(format!("Anthropic's `{name}` is set twice"));
        }
    }
    Ok(fields)
}

pub(super) fn check_reasoning(parameters: &Parameters) -> Result<(), &'static str> {
    let Some(reasoning) = parameters.reasoning.filter(|reasoning| reasoning.is_on()) else {
        return Ok(());
    };
    match reasoning.max_tokens {
        Some(..LEAST_BUDGET) => Err("Anthropic's budget for reasoning is at least 1,024 tokens"),
        Some(budget) if parameters.max_tokens.is_some_and(|cap| cap <= budget) => {
            Err("`max_tokens` includes the budget for reasoning, so it must be larger than that")
        }
        _ if reasoning.effort == Some(Effort::Minimal) => {
            Err("Anthropic's least effort of reasoning is `Low`")
        }
        _ => Ok(()),
    }
}

impl TokenLimits {
    pub fn of(parameters: &Parameters, applied: Adaptations) -> Self {
        let (default_cap, lowerings) = default_cap(applied);
        // A budget is spent out of the cap, so it comes on top of the room for the answer.
        let budget = parameters
            .reasoning
            .and_then(|reasoning| reasoning.max_tokens);
        let max_tokens = parameters
            .max_tokens
            .unwrap_or(default_cap.saturating_add(budget.unwrap_or(0)));
        let possible = Adaptations::NONE.and_if(parameters.max_tokens.is_none(), lowerings);
        let plain = Self {
            max_tokens,
            thinking: None,
            effort: None,
            possible,
        };

        let Some(reasoning) = parameters.reasoning else {
            return plain;
        };
        let display = if reasoning.exclude {
            "omitted"
        } else {
            "summarized"
        };
        let with_budget = |budget_tokens| {
            Some(Thinking::Enabled {
                budget_tokens,
                display,
            })
        };
        match budget {
            _ if !reasoning.is_on() => Self {
                thinking: Some(Thinking::Disabled),
                ..plain
            },
            // A budget that the user gave is sent as it is, so there is no other form to try.
            Some(budget) => Self {
                thinking: with_budget(budget),
                ..plain
            },
            // The model has refused adaptive thinking, so the effort becomes a share of the cap.
            None if applied.has(Adaptations::REASONING_AS_BUDGET) && max_tokens > LEAST_BUDGET => {
                Self {
                    thinking: with_budget(reasoning.share_of(max_tokens).max(LEAST_BUDGET)),
                    ..plain
                }
            }
            None => Self {
                thinking: Some(Thinking::Adaptive { display }),
                effort: reasoning.effort,
                possible: possible
                    .and_if(max_tokens > LEAST_BUDGET, Adaptations::REASONING_AS_BUDGET),
                ..plain
            },
        }
    }
}

/// Our own cap, and the changes that would lower it.
fn default_cap(applied: Adaptations) -> (u32, Adaptations) {
    // Either of the two changes leads straight to the lowest cap.
    if applied.has(Adaptations::LOWEST_CAP.and(Adaptations::ROOM_FOR_PROMPT)) {
        (LOWEST_CAP, Adaptations::NONE)
    } else if applied.has(Adaptations::LOWER_CAP) {
        (
            LOWER_CAP,
            Adaptations::LOWEST_CAP.and(Adaptations::ROOM_FOR_PROMPT),
        )
    } else {
        (
            DEFAULT_CAP,
            Adaptations::LOWER_CAP.and(Adaptations::ROOM_FOR_PROMPT),
        )
    }
}
