//! The message of a call that failed: the cause, who was involved, and the remedy.

use super::policy::capable;
use super::{Attempt, ErrorKind, Report, Settings};
use crate::decode::printable;
use crate::schema::{Shape, choice_names};
use crate::{Endpoint, Mode};

pub(super) struct Context<'a> {
    pub settings: &'a Settings,
    pub shape: &'static Shape,
    pub catalogue: &'a [Endpoint],
    pub report: &'a Report,
}

/// `attempt` is the one whose failure decided the call.
pub(super) fn message(kind: ErrorKind, attempt: &Attempt, context: &Context<'_>) -> String {
    let problem = attempt.problem.as_deref().unwrap_or_default();
    let mut message = format!("{} [model {}", problem.trim_end_matches(['.', ' ']), printable(&attempt.model, 120));
    if let Some(provider) = &attempt.provider {
        message += &format!(", provider {provider}");
    }
    if let attempts @ 2.. = context.report.attempts.len() {
        message += &format!(", {attempts} attempts");
    }
    message += &format!("]. {}.", remedy(kind, attempt, context));
    if context.report.attempts.iter().any(|attempt| !attempt.reply().is_empty()) {
        message += " `Error::reply()` gives the raw reply.";
    }
    message
}

fn remedy(kind: ErrorKind, attempt: &Attempt, context: &Context<'_>) -> String {
    let fixed = match kind {
        ErrorKind::NoEndpoint => return no_endpoint(context),
        ErrorKind::ProviderRejected => return rejected_schema(attempt, context.shape),
        ErrorKind::RateLimited if let Some(wait) = attempt.retry_after => {
            return format!("The server asks for a wait of {} s: try again then, or raise `deadline`", wait.as_secs());
        }
        ErrorKind::RateLimited => "Send fewer requests at once, or add `fallback_models`",
        ErrorKind::BadKey => "Check OPENROUTER_API_KEY, or the key given to `api_key`",
        ErrorKind::NoCredit => "Add credit or raise the key's limit, or set a lower `max_tokens`",
        ErrorKind::UnknownModel => "Check the model's id, which on OpenRouter looks like `openai/gpt-4o`",
        ErrorKind::ContextTooLong => "Send less at a time, lower `max_tokens`, or choose a model with a longer context",
        ErrorKind::Blocked => "Check the input, and the account's guardrails and region",
        ErrorKind::Refusal => "Check the input, or choose another model",
        ErrorKind::TokenLimit => "Raise `max_tokens`, lower the reasoning effort, or ask for less at a time",
        ErrorKind::Unavailable => "Try again later, or add `fallback_models`",
        ErrorKind::Connection => "Check the network and the base URL, and try again",
        ErrorKind::Stalled => "Raise the timeout if the model is merely slow, or add `fallback_models`",
        ErrorKind::Deadline => "Raise `deadline`, or lower the timeouts so that a stall is left sooner",
        ErrorKind::EmptyReply | ErrorKind::SchemaIgnored | ErrorKind::Garbled => {
            "Run `smoke_test` to find a provider that honours the schema and `pin` it, or add `fallback_models`"
        }
        ErrorKind::ReplyTooLarge => "Ask for less at a time, or raise the limit with `decode_options`",
        ErrorKind::WrongValues => "The source may really say so: review the reply, or improve the fields' descriptions",
        ErrorKind::GaveUp => "Review the reply",
        _ => "Check the request's options",
    };
    fixed.to_owned()
}

fn rejected_schema(attempt: &Attempt, shape: &'static Shape) -> String {
    let problem = attempt.problem.as_deref().unwrap_or_default().to_lowercase();
    let mut remedy = format!("The type was built for targets({}): ", shape.totals.targets);
    if problem.contains("grammar is too large") || problem.contains("too complex") {
        remedy += "put `#[strictly(shared)]` on types that are used several times, or ";
    }
    if !choice_names(shape).is_empty() {
        remedy += "give long lists of labels with `Choices::with_in_description`, or ";
    }
    remedy + "move keywords that this provider refuses into `check(..)`, or try another model or `mode`"
}

/// The router does not say which parameter left no endpoint, but the catalogue shows it.
fn no_endpoint(Context { settings, catalogue, .. }: &Context<'_>) -> String {
    let mut sent = settings.parameters.capabilities();
    sent.extend(settings.parameters.max_tokens.map(|_| "max_tokens"));
    let names = sent
        .iter()
        .map(|name| if *name == "structured_outputs" { "response_format (structured_outputs)" } else { name });
    let listed = if sent.is_empty() { "none".to_owned() } else { names.collect::<Vec<_>>().join(", ") };

    let mut left: Vec<&Endpoint> = catalogue.iter().filter(|endpoint| settings.routing.allows(&endpoint.tag)).collect();
    let finding = if catalogue.is_empty() {
        "Each rules out the endpoints that lack it: drop one, or loosen `routing`".to_owned()
    } else if left.is_empty() {
        let tags: Vec<&str> = catalogue.iter().map(|endpoint| &*endpoint.tag).collect();
        format!("The routing rules allow none of the model's endpoints, which are {}", printable(&tags.join(", "), 400))
    } else if !capable(catalogue, settings).1.is_empty() {
        "Some endpoints take them all, so the cause is a rule on data, price or quantization in `routing` or in \
         the account"
            .to_owned()
    } else {
        let culprit = sent.iter().find(|parameter| {
            left.retain(|endpoint| endpoint.supports(parameter));
            left.is_empty()
        });
        match culprit {
            Some(&culprit) if settings.parameters.mode != Mode::Prompt && culprit == sent[0] => {
                format!("No allowed endpoint supports `{culprit}`: choose another model, or another `mode`")
            }
            culprit => format!("`{}` left no endpoint: do not set it", culprit.unwrap_or(&"one")),
        }
    };
    format!("Parameters sent: {listed}. {finding}")
}
