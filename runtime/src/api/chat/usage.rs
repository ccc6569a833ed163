//! Reads the tokens and the cost of a chat reply.

use serde::Deserialize;

use crate::api::json::Lazy;
use crate::api::sink::Sink;
use crate::call::piece::Piece;
use crate::call::report::Usage;

pub(super) fn read_usage(usage: Lazy<'_>, sink: &mut Sink<'_>) {
    #[derive(Default, Deserialize)]
    #[serde(default, bound(deserialize = "'de: 'a"))]
    struct Fields<'a> {
        prompt_tokens: Lazy<'a>,
        completion_tokens: Lazy<'a>,
        total_tokens: Lazy<'a>,
        prompt_tokens_details: Lazy<'a>,
        completion_tokens_details: Lazy<'a>,
        prompt_cache_hit_tokens: Lazy<'a>,
        cost: Lazy<'a>,
        cost_details: Lazy<'a>,
        is_byok: Lazy<'a>,
    }

    let Some(usage) = usage.parse::<Fields<'_>>() else {
        return;
    };
    if let (Some(prompt_tokens), Some(completion_tokens)) =
        (usage.prompt_tokens.parse(), usage.completion_tokens.parse())
    {
        // xAI and Gemini count reasoning only in the total.
        let output = usage
            .total_tokens
            .parse()
            .map_or(0, |total: u64| total.saturating_sub(prompt_tokens));
        let uncounted = output.saturating_sub(completion_tokens);
        // The second name is DeepSeek's.
        let cached = usage
            .prompt_tokens_details
            .field("cached_tokens")
            .or(|| usage.prompt_cache_hit_tokens);
        sink.put(Piece::Usage(Usage {
            prompt_tokens,
            completion_tokens: output.max(completion_tokens),
            reasoning_tokens: usage
                .completion_tokens_details
                .field("reasoning_tokens")
                .parse()
                .unwrap_or(uncounted),
            cached_tokens: cached.parse().unwrap_or(0),
        }));
    }
    // With the user's own key for a provider, that provider bills apart from OpenRouter's fee.
    let upstream = match usage.is_byok.parse() {
        Some(true) => usage.cost_details.field("upstream_inference_cost").parse(),
        _ => Some(0.0),
    };
    // If the provider's share is missing, the cost stays unknown instead of being too low.
    if let Some(cost @ 0.0..) = usage
        .cost
        .parse()
        .zip(upstream)
        .map(|(fee, upstream): (f64, f64)| fee + upstream)
    {
        sink.put(Piece::Cost(cost));
    }
}
