//! Spans, with the names of OpenTelemetry's conventions for generative AI. They hold no text of a
//! prompt or a reply.

use tracing::field::Empty;
use tracing::{Span, info_span};

use super::handle::Client;
use crate::call::report::{Attempt, Outcome};

pub(super) fn call(client: &Client) -> Span {
    info_span!("extract", model = ?client.settings.model)
}

pub(super) fn attempt(call: &Span, client: &Client, model: &str) -> Span {
    let (parameters, model) = (&client.settings.parameters, crate::decode::printable(model, 120));
    let number = |name| parameters.fields.get(name).and_then(serde_json::Value::as_f64);
    info_span!(
        parent: call,
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        "gen_ai.operation.name" = "chat",
        "gen_ai.provider.name" = if client.is_router() { "openrouter" } else { "openai" },
        "gen_ai.output.type" = "json",
        "gen_ai.request.model" = model,
        "gen_ai.request.max_tokens" = parameters.max_tokens,
        "gen_ai.request.temperature" = number("temperature"),
        "gen_ai.request.top_p" = number("top_p"),
        "server.address" = client.shared.server.host(),
        "gen_ai.response.id" = Empty,
        "gen_ai.response.model" = Empty,
        "gen_ai.response.finish_reasons" = Empty,
        "gen_ai.usage.input_tokens" = Empty,
        "gen_ai.usage.output_tokens" = Empty,
        "error.type" = Empty,
        "strictly.provider" = Empty,
        "strictly.cost" = Empty,
    )
}

pub(super) fn record(span: &Span, attempt: &Attempt) {
    span.record("gen_ai.response.id", attempt.generation_id.as_deref());
    span.record("gen_ai.response.model", attempt.served_model.as_deref());
    span.record("gen_ai.response.finish_reasons", attempt.finish_reason.as_deref());
    span.record("gen_ai.usage.input_tokens", attempt.usage.map(|usage| usage.prompt_tokens));
    span.record("gen_ai.usage.output_tokens", attempt.usage.map(|usage| usage.completion_tokens));
    span.record("strictly.provider", attempt.provider.as_deref());
    span.record("strictly.cost", attempt.cost);
    if let Outcome::Failed(kind) = attempt.outcome {
        span.record("error.type", tracing::field::debug(kind));
        tracing::warn!(parent: span, ?kind, provider = attempt.provider.as_deref(), "an attempt failed");
    }
}
