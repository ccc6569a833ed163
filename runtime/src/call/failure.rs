//! Why an attempt gave no value, and whose fault that is.

use std::sync::Arc;
use std::time::Duration;

use super::adaptation::Adaptations;
use super::error::Source;
use super::kind::ErrorKind;
use crate::decode::{DecodeError, DecodeErrorKind};

/// Whose fault a failure is, which decides what happens next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The model misread. It is shown its violations and asked again.
    Values,
    /// This one generation went wrong. Another provider is tried, or else the same one again.
    Sample,
    /// The provider would refuse again, so only another is tried.
    Provider,
    /// The provider is down, or the server is if no provider is named. The call waits before it
    /// asks the same one again.
    Outage,
    /// The provider is over a limit, or the account is if no provider is named. The call waits
    /// before it asks the same one again.
    Limit,
    /// No provider meets the routing rules. If the client narrowed them, it asks for less.
    Routing,
    /// This model cannot serve the request, but the next one may.
    Model,
    /// The key or the credit is at fault, so every other call would fail as well.
    Account,
    /// The request would fail anywhere.
    Request,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub kind: ErrorKind,
    pub blame: Blame,
    /// What happened, in our own words.
    pub cause: String,
    /// The server's own words, which may quote the prompt.
    pub reason: Option<String>,
    /// A part of the prompt or the reply that the server sent back, and that `reason` may repeat.
    pub echo: Option<String>,
    pub decode_error: Option<DecodeError>,
    pub retry_after: Option<Duration>,
    /// The change to the request that would avoid the failure. If there is one, `blame` does not count.
    pub adaptation: Adaptations,
    /// The provider failed for this account only, as it does when the user's own key for it is bad.
    pub is_for_one_account: bool,
    pub source: Option<Source>,
}

/// A reply that is not the right JSON is sent back to the model only up to this length. Beyond it,
/// the tokens cost more than the follow-up can help.
const MOST_BYTES_TO_SHOW: usize = 64 << 10;

impl Failure {
    /// A failure with the blame that its kind usually has.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        use ErrorKind::*;
        let blame = match kind {
            WrongValues => Blame::Values,
            SchemaIgnored | Garbled | EmptyReply | Stalled | ReplyTooLarge | Cancelled => {
                Blame::Sample
            }
            ProviderRejected => Blame::Provider,
            Unavailable | Connection => Blame::Outage,
            RateLimited => Blame::Limit,
            NoEndpoint => Blame::Routing,
            UnknownModel | ContextTooLong => Blame::Model,
            BadKey | NoCredit | MissingKey => Blame::Account,
            _ => Blame::Request,
        };
        Self {
            kind,
            blame,
            cause: cause.into(),
            reason: None,
            echo: None,
            decode_error: None,
            retry_after: None,
            adaptation: Adaptations::NONE,
            // A rate limit counts one key's requests, so other tenants need not avoid the provider.
            is_for_one_account: kind == RateLimited,
            source: None,
        }
    }

    /// The failure of a reply that came whole and was refused by the decoder or by a validator.
    pub fn of_reply(error: DecodeError) -> Self {
        let failure = Self::new(error.kind().into(), error.to_string());
        Self {
            source: Some(Arc::new(error.clone())),
            decode_error: Some(error),
            ..failure
        }
    }

    pub fn cut_off(detail: &str) -> Self {
        Self::new(
            ErrorKind::Connection,
            format!("the reply was cut off before its end: {detail}"),
        )
    }

    /// Whether the same request may succeed in another form.
    pub fn is_adaptable(&self) -> bool {
        self.adaptation != Adaptations::NONE
    }

    /// Whether only waiting, or going elsewhere, can help.
    pub fn needs_wait(&self) -> bool {
        matches!(self.blame, Blame::Outage | Blame::Limit) && !self.is_adaptable()
    }

    /// Whether the model did answer, and in a way that leaves nothing to ask again.
    pub fn is_final_answer(&self) -> bool {
        matches!(self.kind, ErrorKind::Refusal | ErrorKind::TokenLimit)
    }

    /// Whether the model did answer, so that its provider was working.
    pub fn is_answer(&self) -> bool {
        matches!(
            self.kind,
            ErrorKind::WrongValues | ErrorKind::GaveUp | ErrorKind::Refusal | ErrorKind::TokenLimit
        )
    }

    /// Whether the model could be shown its `reply` and asked to do better.
    pub fn is_worth_showing(&self, reply: &str) -> bool {
        use DecodeErrorKind::{Conflicting, CutOff, NotJson, OtherSchema, WrongValues};
        match self.decode_error.as_ref().map(DecodeError::kind) {
            Some(WrongValues) => true,
            Some(NotJson | CutOff | OtherSchema | Conflicting) => reply.len() <= MOST_BYTES_TO_SHOW,
            _ => false,
        }
    }
}
