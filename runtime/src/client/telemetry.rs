//! Spans, with the names of OpenTelemetry's conventions for generative AI. They hold no text of a
//! prompt or a reply.

use reqwest::Url;
use tracing::field::Empty;
use tracing::{Span, info_span};

use super::handle::Client;
use crate::api::url::is_within;
use crate::api::vendor::Vendor;
use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Outcome};

/// The conventions' well-known values of `gen_ai.provider.name`, by the domain that each is served at.
const PROVIDERS: [(&str, &str); 19] = [
    ("openai.com", "openai"),
    ("openai.azure.com", "azure.ai.openai"),
    ("openai.azure.us", "azure.ai.openai"),
    ("openai.azure.cn", "azure.ai.openai"),
    ("cognitiveservices.azure.com", "azure.ai.openai"),
    ("api.cognitive.microsoft.com", "azure.ai.openai"),
    ("services.ai.azure.com", "azure.ai.inference"),
    ("anthropic.com", "anthropic"),
    ("generativelanguage.googleapis.com", "gcp.gemini"),
    ("aiplatform.googleapis.com", "gcp.vertex_ai"),
    ("cohere.ai", "cohere"),
    ("cohere.com", "cohere"),
    ("deepseek.com", "deepseek"),
    ("groq.com", "groq"),
    ("mistral.ai", "mistral_ai"),
    ("perplexity.ai", "perplexity"),
    ("x.ai", "x_ai"),
    // The conventions allow a name of one's own where they have none.
    ("openrouter.ai", "openrouter"),
    ("ollama.com", "ollama"),
];

pub(super) fn call(client: &Client) -> Span {
    info_span!("extract", model = ?client.settings.model)
}

pub(super) fn attempt(call: &Span, client: &Client, model: &str) -> Span {
    let parameters = &client.settings.parameters;
    let model = crate::schema::printable(model, 120);
    let number = |name| {
        parameters
            .fields
            .get(name)
            .and_then(serde_json::Value::as_f64)
    };
    let server = &client.shared.server;
    info_span!(
        parent: call,
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        "gen_ai.operation.name" = "chat",
        "gen_ai.provider.name" = provider_name(&server.base, server.vendor),
        "gen_ai.output.type" = "json",
        "gen_ai.request.model" = model,
        "gen_ai.request.max_tokens" = parameters.max_tokens.map(i64::from),
        "gen_ai.request.temperature" = number("temperature"),
        "gen_ai.request.top_p" = number("top_p"),
        "gen_ai.request.top_k" = number("top_k"),
        "gen_ai.request.frequency_penalty" = number("frequency_penalty"),
        "gen_ai.request.presence_penalty" = number("presence_penalty"),
        "gen_ai.request.seed" = parameters.fields.get("seed").and_then(serde_json::Value::as_i64),
        "server.address" = server.host().trim_matches(['[', ']']),
        "server.port" = server.base.port_or_known_default().map(i64::from),
        "gen_ai.response.id" = Empty,
        "gen_ai.response.model" = Empty,
        "gen_ai.response.finish_reasons" = Empty,
        "gen_ai.usage.input_tokens" = Empty,
        "gen_ai.usage.output_tokens" = Empty,
        "error.type" = Empty,
        otel.status_code = Empty,
        "strictly.provider" = Empty,
        "strictly.cost" = Empty,
    )
}

pub(super) fn record(span: &Span, attempt: &Attempt) {
    let names = attempt.loggable_names();
    span.record("gen_ai.response.id", names.generation_id);
    span.record("gen_ai.response.model", names.served_model);
    if let Some(reason) = &attempt.finish_reason {
        // `tracing` has no lists, so this one is written as JSON.
        span.record(
            "gen_ai.response.finish_reasons",
            tracing::field::display(serde_json::json!([reason])),
        );
    }
    // OpenTelemetry's integers are signed.
    let signed = |tokens: u64| i64::try_from(tokens).unwrap_or(i64::MAX);
    span.record(
        "gen_ai.usage.input_tokens",
        attempt.usage.map(|usage| signed(usage.prompt_tokens)),
    );
    span.record(
        "gen_ai.usage.output_tokens",
        attempt.usage.map(|usage| signed(usage.completion_tokens)),
    );
    span.record("strictly.provider", names.provider);
    span.record("strictly.cost", attempt.cost);
    if let Outcome::Failed(kind) = attempt.outcome {
        span.record("error.type", tracing::field::debug(kind));
        span.record(
            "otel.status_code",
            (kind != ErrorKind::Cancelled).then_some("ERROR"),
        );
        tracing::warn!(parent: span, ?kind, provider = names.provider, "an attempt failed");
    }
}

/// Who runs the server at `base`, going by its host, or else by the protocol that it speaks.
fn provider_name(base: &Url, vendor: &Vendor) -> String {
    let by_host = |url: &Url| {
        let host = url.host_str()?;
        // These two put a region into the host's name.
        let regional = match host.split('.').next()? {
            first if first.starts_with("bedrock") && is_within(url, "amazonaws.com") => {
                Some("aws.bedrock")
            }
            _ => host
                .ends_with("-aiplatform.googleapis.com")
                .then_some("gcp.vertex_ai"),
        };
        regional.or_else(|| {
            PROVIDERS
                .iter()
                .find(|(domain, _)| is_within(url, domain))
                .map(|(_, name)| *name)
        })
    };
    let by_protocol = || match by_host(&Url::parse(vendor.url).ok()?)? {
        // Nearly every server speaks OpenAI's protocol, so that says nothing of who runs it.
        "openai" => Some("openai_compatible"),
        name => Some(name),
    };
    by_host(base)
        .or_else(by_protocol)
        .map_or_else(|| vendor.name.to_lowercase(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::choice::Api;

    #[test]
    fn the_provider_is_named_by_its_host_or_else_by_its_protocol() {
        let cases = [
            (Api::OpenAi, "https://api.openai.com/v1", "openai"),
            (Api::OpenAi, "https://api.groq.com/openai/v1", "groq"),
            (
                Api::OpenAi,
                "https://mine.openai.azure.com/openai/v1",
                "azure.ai.openai",
            ),
            (
                Api::OpenAi,
                "https://europe-west4-aiplatform.googleapis.com/v1",
                "gcp.vertex_ai",
            ),
            (
                Api::OpenAi,
                "https://bedrock-runtime.us-west-2.amazonaws.com/openai/v1",
                "aws.bedrock",
            ),
            (Api::OpenAi, "https://notx.ai/v1", "openai_compatible"),
            (Api::OpenAi, "http://localhost:8080/v1", "openai_compatible"),
            (Api::OpenRouter, "http://localhost:8080/v1", "openrouter"),
            (
                Api::OpenAi,
                "https://mine.cognitiveservices.azure.com",
                "azure.ai.openai",
            ),
            (
                Api::OpenAi,
                "https://gateway.example/openai/deployments/mine",
                "azure.ai.openai",
            ),
            (Api::OpenAi, "https://ollama.com/v1", "ollama"),
            (Api::Anthropic, "https://api.anthropic.com", "anthropic"),
            (
                Api::Anthropic,
                "https://api.deepseek.com/anthropic",
                "deepseek",
            ),
            (Api::Anthropic, "https://gateway.example", "anthropic"),
            (
                Api::Gemini,
                "https://generativelanguage.googleapis.com",
                "gcp.gemini",
            ),
            (
                Api::Gemini,
                "https://aiplatform.googleapis.com/v1/publishers/google",
                "gcp.vertex_ai",
            ),
            (Api::Gemini, "https://gateway.example", "gcp.gemini"),
            (Api::Ollama, "http://localhost:11434", "ollama"),
        ];
        for (api, url, name) in cases {
            let url = Url::parse(url).unwrap();
            assert_eq!(provider_name(&url, api.protocol().vendor_at(&url)), name);
        }
    }
}
