//! The message of a call that failed: the cause, who was involved, and the remedy.

use super::handle::Client;
use crate::api::errors;
use crate::api::openrouter::catalogue::Endpoint;
use crate::api::openrouter::roster::{capabilities, capable};
use crate::api::options::Mode;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::{Attempt, Report};
use crate::call::signal::CallFailure;
use crate::schema::printable;
use crate::schema::{Handle, choice_names};

struct Context<'a> {
    client: &'a Client,
    handle: &'a Handle,
    catalogue: &'a [Endpoint],
    report: &'a Report,
}

pub(super) async fn error(
    CallFailure { decisive, partial }: CallFailure,
    report: Report,
    client: Client,
    handle: Handle,
) -> Error {
    let Some((failure, record)) = decisive else {
        return out_of_time(report);
    };
    let attempt = &report.attempts[record];
    // Only this failure needs the catalogue to be explained, so no other waits for it.
    let catalogue = match failure.kind {
        ErrorKind::NoEndpoint => client.cached_endpoints(&attempt.model).await,
        _ => Default::default(),
    };
    let context = Context {
        client: &client,
        handle: &handle,
        catalogue: &catalogue,
        report: &report,
    };
    // Servers put a wait on errors that no wait cures.
    let retry_after = failure.retry_after.filter(|_| failure.needs_wait());
    let error = Error::new(failure.kind, message(failure.kind, attempt, &context));
    error
        .with_source(failure.source)
        .with_retry_after(retry_after)
        .with_report(report, partial)
}

fn out_of_time(report: Report) -> Error {
    let problem = report
        .attempts
        .last()
        .and_then(|last| last.problem.as_ref());
    let before = problem
        .map(|problem| format!("; before that, {problem}"))
        .unwrap_or_default();
    let message = format!("the call's deadline passed between attempts{before}. Raise `deadline`.");
    Error::new(ErrorKind::Deadline, message).with_report(report, None)
}

/// `attempt` is the one whose failure decided the call.
fn message(kind: ErrorKind, attempt: &Attempt, context: &Context<'_>) -> String {
    let problem = attempt.problem.as_deref().unwrap_or_default();
    let mut message = format!(
        "{} [model {}",
        problem.trim_end_matches(['.', ' ']),
        printable(&attempt.model, 120)
    );
    if let Some(provider) = attempt.loggable_names().provider {
        message += &format!(", provider {provider}");
    }
    if let attempts @ 2.. = context.report.attempts.len() {
        message += &format!(", {attempts} attempts");
    }
    message += &format!("]. {}.", remedy(kind, attempt, context));
    if context
        .report
        .attempts
        .iter()
        .any(|attempt| !attempt.reply().is_empty())
    {
        message += " `Error::reply()` gives the raw reply.";
    }
    message
}

fn remedy(kind: ErrorKind, attempt: &Attempt, context: &Context<'_>) -> String {
    let fixed = match kind {
        // Some causes have advice of their own, because that of their kind would mislead.
        _ if let Some(remedy) = attempt.problem.as_deref().and_then(errors::remedy) => remedy,
        ErrorKind::NoEndpoint => return no_endpoint(context),
        ErrorKind::ProviderRejected => return rejected_schema(attempt, context.handle),
        ErrorKind::RateLimited if let Some(wait) = attempt.retry_after => {
            return format!(
                "The server asks for a wait of {} s: try again then, or raise `deadline`",
                wait.as_secs()
            );
        }
        ErrorKind::RateLimited => "Send fewer requests at once, or add `fallback_models`",
        ErrorKind::BadKey if context.client.shared.backend.is_some() => "Check the back end's key",
        ErrorKind::BadKey if context.client.shared.needs_key_per_request => {
            "Check the key given to `api_key`"
        }
        ErrorKind::BadKey => {
            let variable = context
                .client
                .shared
                .server
                .vendor
                .key_variables
                .join(" or ");
            return format!("Check the key given to `api_key`, or else {variable}");
        }
        ErrorKind::NoCredit => "Add credit or raise the key's limit, or set a lower `max_tokens`",
        ErrorKind::UnknownModel => {
            "Check the model's id, which on OpenRouter looks like `openai/gpt-4o`"
        }
        ErrorKind::ContextTooLong => {
            "Send less at a time, lower `max_tokens`, or choose a model with a longer context"
        }
        ErrorKind::Blocked => "Check the input, and the account's guardrails and region",
        ErrorKind::Refusal => "Check the input, or choose another model",
        ErrorKind::TokenLimit => {
            "Raise `max_tokens`, lower the reasoning effort, or ask for less at a time"
        }
        ErrorKind::Unavailable => "Try again later, or add `fallback_models`",
        ErrorKind::Connection => "Check the network and the base URL, and try again",
        ErrorKind::Stalled => {
            "Raise the timeout if the model is merely slow, or add `fallback_models`"
        }
        ErrorKind::Deadline => {
            "Raise `deadline`, or lower the timeouts so that a stall is left sooner"
        }
        ErrorKind::EmptyReply | ErrorKind::SchemaIgnored | ErrorKind::Garbled => {
            "Run `smoke_test` to find a provider that honours the schema and `pin` it, or add `fallback_models`"
        }
        ErrorKind::ReplyTooLarge => {
            "Ask for less at a time, or raise the limit with `decode_options`"
        }
        ErrorKind::WrongValues => {
            "The source may really say so: review the reply, or improve the fields' descriptions"
        }
        ErrorKind::GaveUp => "Review the reply",
        _ => "Check the request's options",
    };
    fixed.to_owned()
}

/// The remedy for a schema that a provider has refused.
fn rejected_schema(attempt: &Attempt, handle: &Handle) -> String {
    let shape = handle.shape();
    // A schema that was made at run time has no attributes to change.
    if !handle.is_of_type() {
        let targets = shape.totals.targets;
        return format!(
            "The schema was made for the targets {targets}: simplify it, or try another model or `mode`"
        );
    }
    let problem = attempt
        .problem
        .as_deref()
        .unwrap_or_default()
        .to_lowercase();
    let mut remedy = format!("The type was built for targets({}): ", shape.totals.targets);
    if problem.contains("grammar is too large") || problem.contains("too complex") {
        remedy += "put `#[strictly(shared)]` on types that are used several times, or ";
    }
    if !choice_names(shape).is_empty() {
        remedy += "give long lists of labels with `Choices::with_in_description`, or ";
    }
    remedy
        + "move keywords that this provider refuses into `check(..)`, or try another model or `mode`"
}

/// The router does not say which parameter left no endpoint, but the catalogue shows it.
fn no_endpoint(
    Context {
        client, catalogue, ..
    }: &Context<'_>,
) -> String {
    let parameters = &client.settings.parameters;
    let mut sent = capabilities(parameters);
    sent.extend(parameters.max_tokens.map(|_| "max_tokens"));
    let names = sent.iter().map(|name| {
        if *name == "structured_outputs" {
            "response_format (structured_outputs)"
        } else {
            name
        }
    });
    let listed = if sent.is_empty() {
        "none".to_owned()
    } else {
        names.collect::<Vec<_>>().join(", ")
    };

    let mut left: Vec<&Endpoint> = catalogue
        .iter()
        .filter(|endpoint| parameters.routing.allows(&endpoint.tag, catalogue))
        .collect();
    // The causes are tried from the widest to the narrowest: no catalogue, the routing's lists, a
    // rule that the catalogue does not show, and at last one parameter.
    let finding = if catalogue.is_empty() {
        "Each rules out the endpoints that lack it: drop one, or loosen `routing`".to_owned()
    } else if left.is_empty() {
        let tags: Vec<&str> = catalogue.iter().map(|endpoint| &*endpoint.tag).collect();
        format!(
            "The routing rules allow none of the model's endpoints, which are {}",
            printable(&tags.join(", "), 400)
        )
    } else if !capable(catalogue, parameters).is_empty() {
        "Some endpoints take them all, so the cause is a rule on data, price or quantization in `routing` or in \
         the account"
            .to_owned()
    } else {
        // The parameters are applied in turn, and the one that removes the last endpoint is blamed.
        let culprit = sent.iter().find(|parameter| {
            left.retain(|endpoint| endpoint.supports(parameter));
            left.is_empty()
        });
        match culprit {
            // The first parameter comes from the mode, so the user cannot simply leave it out.
            Some(&culprit) if parameters.mode != Mode::Prompt && culprit == sent[0] => {
                format!(
                    "No allowed endpoint supports `{culprit}`: choose another model, or another `mode`"
                )
            }
            culprit => format!(
                "`{}` left no endpoint: do not set it",
                culprit.unwrap_or(&"one")
            ),
        }
    };
    format!("Parameters sent: {listed}. {finding}")
}
