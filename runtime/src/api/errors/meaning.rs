//! What an error or a finish reason can mean.

use crate::call::failure::{Blame, Failure};
use crate::call::kind::ErrorKind::{self, *};

#[derive(PartialEq)]
pub(crate) struct Meaning {
    pub kind: ErrorKind,
    pub blame: Blame,
    pub cause: &'static str,
    /// What the user can do, where the usual advice for the kind would mislead.
    pub remedy: Option<&'static str>,
    /// What it means instead if a router passes it on from one of its providers.
    pub relayed: Option<&'static Meaning>,
}

impl Meaning {
    const fn new(kind: ErrorKind, blame: Blame, cause: &'static str) -> Self {
        Self {
            kind,
            blame,
            cause,
            remedy: None,
            relayed: None,
        }
    }

    const fn remedy(self, remedy: &'static str) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }

    const fn relayed(self, meaning: &'static Self) -> Self {
        Self {
            relayed: Some(meaning),
            ..self
        }
    }

    pub fn failure(&self) -> Failure {
        Failure {
            blame: self.blame,
            ..Failure::new(self.kind, self.cause)
        }
    }
}

pub(super) const BAD_KEY: Meaning =
    Meaning::new(BadKey, Blame::Account, "the key was refused").relayed(&NO_ACCESS);
pub(super) const NO_CREDIT: Meaning =
    Meaning::new(NoCredit, Blame::Account, "the account has no credit left").relayed(&NO_ACCESS);
pub(super) const SPENDING_LIMIT: Meaning =
    Meaning::new(NoCredit, Blame::Account, "a spending limit is reached").relayed(&NO_ACCESS);
pub(super) const TOKEN_BUDGET: Meaning = Meaning::new(
    NoCredit,
    Blame::Account,
    "the request exceeds a token budget that OpenRouter enforces",
)
.remedy("Add credit or raise the key's budget, or ask for fewer tokens");
pub(super) const FORBIDDEN: Meaning =
    Meaning::new(Blocked, Blame::Request, "the request was blocked").relayed(&NO_ACCESS);
pub(super) const NO_ACCESS: Meaning = Meaning::new(ProviderRejected, Blame::Provider, "the provider denied access")
    .remedy("If the account has its own key for this provider, check that key and its credit, or else add `fallback_models`");

pub(super) const RATE_LIMIT: Meaning =
    Meaning::new(RateLimited, Blame::Limit, "the request was rate-limited");
pub(super) const IN_FLIGHT: Meaning = Meaning::new(
    RateLimited,
    Blame::Limit,
    "too much credit is reserved for requests in flight",
);
/// Rate limits are set for each model, so the next one may have room.
pub(super) const OVER_WHOLE_LIMIT: Meaning = Meaning {
    blame: Blame::Model,
    ..OVER_PROVIDERS_LIMIT
}
.relayed(&OVER_PROVIDERS_LIMIT);
const OVER_PROVIDERS_LIMIT: Meaning = Meaning::new(
    RateLimited,
    Blame::Provider,
    "the request exceeds a rate limit in a way that waiting cannot cure",
)
.remedy("Send less at a time, lower `max_tokens`, or have the limit raised");

pub(super) const TOO_LONG: Meaning = Meaning::new(
    ContextTooLong,
    Blame::Model,
    "the request is too long for the model",
)
.relayed(&Meaning::new(
    ContextTooLong,
    Blame::Provider,
    "the request is too long for the provider",
));
pub(super) const NO_MODEL: Meaning =
    Meaning::new(UnknownModel, Blame::Model, "there is no such model").relayed(&NOT_SERVED);
const NOT_SERVED: Meaning = Meaning::new(
    ProviderRejected,
    Blame::Provider,
    "the provider does not serve the model",
)
.remedy("Allow other providers in `routing`, or add `fallback_models`");
pub(super) const NO_ENDPOINT: Meaning = Meaning::new(
    NoEndpoint,
    Blame::Routing,
    "no endpoint can serve the request",
)
.relayed(&NOT_SERVED);
pub(super) const NO_PATH: Meaning = Meaning::new(
    BadRequest,
    Blame::Request,
    "the server has no such path, so the base URL may be wrong",
)
.relayed(&NOT_SERVED);
/// Some servers have a path for each model, so the next one is worth a try.
pub(super) const NO_PATH_OR_MODEL: Meaning = Meaning {
    blame: Blame::Model,
    ..NO_PATH
};
pub(super) const REDIRECT: Meaning = Meaning::new(
    BadRequest,
    Blame::Request,
    "the server redirected the request, and the key follows no redirect",
);

pub(super) const BAD_REQUEST: Meaning =
    Meaning::new(BadRequest, Blame::Request, "the server refused the request").relayed(&REJECTED);
pub(super) const REJECTED: Meaning = Meaning::new(
    ProviderRejected,
    Blame::Provider,
    "the provider refused the request",
);
pub(super) const BAD_SAMPLE: Meaning = Meaning::new(
    ProviderRejected,
    Blame::Sample,
    "the provider rejected what its model wrote",
)
.remedy("Try again, simplify the type, or try another model or `mode`");
pub(super) const MALFORMED: Meaning = Meaning::new(
    Garbled,
    Blame::Sample,
    "the server says that the reply is malformed",
);
pub(super) const LOOP: Meaning = Meaning::new(
    Garbled,
    Blame::Sample,
    "the server stopped a reply that repeated itself",
);

pub(super) const CUT_OFF: Meaning = Meaning::new(
    TokenLimit,
    Blame::Request,
    "the reply was cut off by the token limit",
);
pub(super) const DECLINED: Meaning =
    Meaning::new(Refusal, Blame::Request, "the model declined to answer");
pub(super) const FILTERED: Meaning = Meaning::new(
    Blocked,
    Blame::Request,
    "moderation blocked the request or its reply",
);

pub(super) const OUTAGE: Meaning = Meaning::new(Unavailable, Blame::Outage, "the server failed");
pub(super) const LASTING_FAILURE: Meaning = Meaning::new(
    Unavailable,
    Blame::Provider,
    "the server failed, and says not to retry",
);
pub(super) const NOT_JSON: Meaning = Meaning::new(
    Unavailable,
    Blame::Outage,
    "the server answered with something other than JSON",
);
pub(super) const ABORTED: Meaning = Meaning::new(
    Unavailable,
    Blame::Outage,
    "the server failed in the middle of the reply",
);
