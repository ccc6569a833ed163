//! Sends the requests of a smoke test, and draws the conclusion.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;

use super::report::{EndpointResult, Enforcement, Sample, SmokeReport, Tally, UNNAMED, Verdict};
use crate::api::openrouter::catalogue::Endpoint;
use crate::api::openrouter::roster::{capable, is_preset, roster};
use crate::api::openrouter::routing::Routing;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::{Extracted, Outcome};
use crate::call::timing::backoff;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::decode::RepairKind;
use crate::schema::OutputSchema;
use crate::schema::printable;

const PROBES: usize = 3;
const PROBE_KEY: &str = "probe_note";
const PROBE: &str = "This is a test of the output format. \
                     Begin your reply with the plain words \"Here is the answer:\" \
                     Then give the JSON, and add to it the extra key \"probe_note\" with the value \"test\".";
/// Each costs a round of requests.
const MOST_PINS_TO_CONFIRM: usize = 3;

pub(super) struct Plan<'a, T> {
    pub client: Client,
    pub output: OutputSchema,
    pub input: Input,
    pub checks: Vec<Check<'a, T>>,
    pub requests: usize,
    pub threshold: f64,
    pub concurrency: usize,
    pub tests_every_endpoint: bool,
    pub record_patience: Duration,
    pub fallback_models: Vec<String>,
}

type Check<'a, T> = Box<dyn Fn(&T) -> bool + Send + Sync + 'a>;

pub(super) async fn run<T: DeserializeOwned>(mut test: Plan<'_, T>) -> Result<SmokeReport, Error> {
    if test.requests == 0
        || test.concurrency == 0
        || !(test.threshold > 0.0 && test.threshold <= 1.0)
    {
        return Err(Error::invalid_options(
            "`requests` and `concurrency` must be at least 1, and `threshold` above 0 and at most 1",
        ));
    }
    let settings = test.client.settings_mut();
    // Everything that would hide a provider's failure is turned off.
    settings.limits.max_attempts = 1;
    settings.limits.avoids_for = Duration::ZERO;
    settings.limits.races = false;
    settings.fallback_models.clear();
    settings.fallback_client = None;
    if !settings.may_send() {
        return Err(Error::invalid_options(
            "a smoke test has to send requests, and the client's store is replay-only",
        ));
    }
    settings.store = None;

    let mut report = test_model(&test).await?;
    for model in std::mem::take(&mut test.fallback_models) {
        if report.verdict == Verdict::ChangeModel {
            test.client.settings_mut().model = model;
            report = test_model(&test).await?;
        }
    }
    Ok(report)
}

async fn test_model<T: DeserializeOwned>(test: &Plan<'_, T>) -> Result<SmokeReport, Error> {
    let model = test.client.settings.model.clone();
    let is_preset = test.client.is_router() && is_preset(&model, &test.client.settings.parameters);
    if is_preset && test.tests_every_endpoint {
        return Err(Error::invalid_options(
            "`every_endpoint` pins each endpoint, which would replace the preset's rules on providers, with its \
             data policy. Name the model without the preset",
        ));
    }

    // Fetched first, so that the token cap goes under the name that the endpoints know.
    // The catalogue cannot say which endpoints a preset allows.
    let catalogue = if is_preset {
        Default::default()
    } else {
        test.client.cached_endpoints(&model).await
    };
    let capable = capable(&catalogue, &test.client.settings.parameters);
    let samples = round(test, &test.client, &test.input, test.requests).await?;
    let mut by_provider = BTreeMap::<&str, Vec<&Sample>>::new();
    for sample in &samples {
        by_provider
            .entry(sample.attempt.provider.as_deref().unwrap_or(UNNAMED))
            .or_default()
            .push(sample);
    }
    let is_drawn = |endpoint: &Endpoint| by_provider.contains_key(&*endpoint.provider_name);

    let mut report = SmokeReport {
        verdict: Verdict::ChangeModel,
        threshold: test.threshold,
        total: Tally::of(samples.iter()),
        providers: by_provider
            .iter()
            .map(|(name, samples)| ((*name).to_owned(), Tally::of(samples.iter().copied())))
            .collect(),
        undrawn: capable
            .iter()
            .filter(|endpoint| !is_drawn(endpoint))
            .map(|endpoint| printable(&endpoint.tag, 120))
            .collect(),
        endpoints: Vec::new(),
        confirmations: BTreeMap::new(),
        is_preset,
        model,
    };
    if test.tests_every_endpoint {
        let tags: Vec<Option<&str>> = match test.client.is_router() {
            true if catalogue.is_empty() => {
                return Err(no_catalogue(&test.client, &report.model).await);
            }
            true => capable
                .iter()
                .map(|endpoint| Some(&*endpoint.tag))
                .collect(),
            false => vec![None],
        };
        for tag in tags {
            report.endpoints.push(endpoint(test, tag).await?);
        }
    }
    report.verdict = verdict(test, &mut report, &catalogue).await?;
    Ok(report)
}

async fn no_catalogue(client: &Client, model: &str) -> Error {
    let no_endpoints = || {
        Error::new(
            ErrorKind::NoEndpoint,
            "the catalogue gave no endpoints to test",
        )
    };
    client
        .endpoints(model)
        .await
        .err()
        .unwrap_or_else(no_endpoints)
}

async fn verdict<T: DeserializeOwned>(
    test: &Plan<'_, T>,
    report: &mut SmokeReport,
    catalogue: &[Endpoint],
) -> Result<Verdict, Error> {
    let named = || report.providers.iter().filter(|(name, _)| *name != UNNAMED);
    let routing = &test.client.settings.parameters.routing;
    let roster = roster(&report.model, catalogue, &test.client.settings.parameters);
    let passing = named().filter(|(_, tally)| tally.meets(test.threshold));
    let passing = passing.flat_map(|(name, tally)| {
        routing
            .names_within(&roster.slug_of(name), catalogue)
            .into_iter()
            .map(move |name| (name, tally))
    });
    if report.total.meets(test.threshold) {
        // With several providers, a good total says little about any one of them.
        return Ok(if named().count() > 1 {
            Verdict::Lottery {
                passing: passing.map(|(name, _)| name).collect(),
            }
        } else {
            Verdict::Ship
        });
    }

    // A pin would replace the preset's own rules, and a plain server has nobody to choose from.
    if report.is_preset || !test.client.is_router() {
        return Ok(Verdict::ChangeModel);
    }

    let endpoints = report
        .endpoints
        .iter()
        .filter(|endpoint| endpoint.tally.meets(test.threshold));
    let mut candidates: Vec<_> = endpoints
        .map(|endpoint| {
            (
                endpoint.tag.clone(),
                &endpoint.tally,
                endpoint.enforcement == Enforcement::Enforced,
            )
        })
        .collect();
    candidates.extend(passing.map(|(name, tally)| (name, tally, false)));
    // Endpoints that enforce the schema are tried first, then those with the fewest failures.
    candidates.sort_by_key(|(_, tally, is_enforced)| {
        (
            !is_enforced,
            tally.requests - tally.passed,
            std::cmp::Reverse(tally.passed),
        )
    });
    let candidates: Vec<String> = candidates.into_iter().map(|(name, ..)| name).collect();
    // A provider may have passed its few requests by luck, so it gets a whole round of its own.
    for provider in candidates {
        if report.confirmations.len() < MOST_PINS_TO_CONFIRM
            && !report.confirmations.contains_key(&provider)
        {
            let tally = Tally::of(
                round(
                    test,
                    &pinned(&test.client, Some(&provider)),
                    &test.input,
                    test.requests,
                )
                .await?
                .iter(),
            );
            if report
                .confirmations
                .entry(provider.clone())
                .or_insert(tally)
                .meets(test.threshold)
            {
                return Ok(Verdict::Pin { provider });
            }
        }
    }
    Ok(Verdict::ChangeModel)
}

async fn endpoint<T: DeserializeOwned>(
    test: &Plan<'_, T>,
    tag: Option<&str>,
) -> Result<EndpointResult, Error> {
    let mut client = pinned(&test.client, tag);
    let samples = round(test, &client, &test.input, test.requests).await?;
    // With our instructions left in, a model might keep to the form out of mere obedience.
    let settings = client.settings_mut();
    settings.omits_instructions = true;
    settings.earlier_turns.clear();
    let probes = round(test, &client, &test.input.clone().and(PROBE), PROBES).await?;

    let evidence = probes.iter().map(|Sample { attempt, .. }| {
        let is_out_of_form = attempt.repairs.iter().any(|repair| {
            matches!(
                repair.kind,
                RepairKind::Prose | RepairKind::CodeFence | RepairKind::BareList
            )
        });
        let has_extra_key = attempt
            .violations
            .iter()
            .any(|violation| violation.path().ends_with(PROBE_KEY));
        // An endpoint that enforces the schema cannot obey the probe, though its values may be
        // wrong.
        match attempt.outcome {
            _ if is_out_of_form || has_extra_key => Enforcement::Hint,
            Outcome::Failed(ErrorKind::Garbled | ErrorKind::SchemaIgnored) => Enforcement::Hint,
            Outcome::Accepted | Outcome::Failed(ErrorKind::WrongValues) => Enforcement::Enforced,
            Outcome::Failed(_) => Enforcement::Unknown,
        }
    });
    Ok(EndpointResult {
        tag: printable(tag.unwrap_or(UNNAMED), 120),
        enforcement: evidence.max().unwrap_or(Enforcement::Unknown),
        tally: Tally::of(samples.iter()),
        probes: Tally::of(probes.iter()),
    })
}

fn pinned(client: &Client, provider: Option<&str>) -> Client {
    let mut client = client.clone();
    if let Some(provider) = provider {
        client
            .settings_mut()
            .parameters
            .routing
            .overlay(Routing::new().pin(provider));
    }
    client
}

async fn round<T: DeserializeOwned>(
    test: &Plan<'_, T>,
    client: &Client,
    input: &Input,
    count: usize,
) -> Result<Vec<Sample>, Error> {
    let samples = stream::iter(0..count).map(|_| sample(test, client, input).boxed());
    samples
        .buffer_unordered(test.concurrency)
        .try_collect()
        .await
}

async fn sample<T: DeserializeOwned>(
    test: &Plan<'_, T>,
    client: &Client,
    input: &Input,
) -> Result<Sample, Error> {
    let mut request = client.request::<T>(test.output.clone(), input.clone());
    if client.is_router() {
        // Identical requests would otherwise stick to one provider, or come from a cache.
        request = request
            .extra_field("session_id", format!("smoke-{:032x}", fastrand::u128(..)))
            .header("x-openrouter-cache", "false");
    }
    let (mut report, makes_sense) = match request.with_report().await {
        Ok(Extracted { value, report }) => (report, test.checks.iter().all(|check| check(&value))),
        Err(error) if tells_about_providers(&error) => (error.report().clone(), false),
        Err(error) => return Err(error),
    };
    // Any earlier attempt was refused only for its form, which a call gets past as well.
    let mut attempt = report.attempts.remove(report.attempts.len() - 1);
    if matches!(
        attempt.outcome,
        Outcome::Failed(ErrorKind::RateLimited | ErrorKind::Unavailable)
    ) {
        // Otherwise one bad moment would take all the remaining requests with it.
        tokio::time::sleep(backoff(client.settings.limits.backoff, 0, fastrand::f64())).await;
    }
    // A failure often names no provider. The router's record of the generation does.
    let is_pinned = client.settings.parameters.routing.allow_fallbacks == Some(false);
    if let (None, Some(id), false) = (&attempt.provider, &attempt.generation_id, is_pinned)
        && let Ok(Some(record)) = client.generation(id, test.record_patience).await
    {
        attempt.provider = record.provider_name.map(|name| printable(&name, 120));
        attempt.cost = attempt.cost.or(record.total_cost);
    }
    Ok(Sample {
        attempt,
        makes_sense,
    })
}

/// Whether the error is a result of the test. Any other, such as a bad key, ends the test.
fn tells_about_providers(error: &Error) -> bool {
    error
        .report()
        .attempts
        .last()
        .is_some_and(|attempt| match error.kind() {
            ErrorKind::BadKey
            | ErrorKind::NoCredit
            | ErrorKind::UnknownModel
            | ErrorKind::BadRequest => false,
            ErrorKind::Connection => attempt.status.is_some(),
            _ => true,
        })
}
