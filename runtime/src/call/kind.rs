//! The causes for which a call, or one attempt, gives no value.

use serde::Serialize;

use crate::decode::DecodeErrorKind;

/// The cause of an [`Error`](crate::Error), or of one failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server needs a key, and there is none.
    MissingKey,
    /// An option, the base URL or the choices are wrong, or the source is missing. Nothing was sent.
    InvalidOptions,
    /// The input is empty or too long, or an attachment cannot be read. Nothing was sent.
    InvalidInput,
    /// The key was refused.
    BadKey,
    /// The account or the key has no credit left.
    NoCredit,
    /// There is no such model.
    UnknownModel,
    /// No endpoint meets the request's parameters and routing rules.
    NoEndpoint,
    /// The prompt is too long for the model.
    ContextTooLong,
    /// The server refused the request itself.
    BadRequest,
    /// Moderation, a guardrail or a regional rule blocked the request.
    Blocked,
    /// A provider refused the request, most often for its schema.
    ProviderRejected,
    /// Too many requests.
    RateLimited,
    /// The server or a provider failed.
    Unavailable,
    /// The connection failed, or ended before the reply did.
    Connection,
    /// The reply did not begin, stopped, or went on with nothing but whitespace.
    Stalled,
    /// The call's time ran out.
    Deadline,
    /// The model declined to answer.
    Refusal,
    /// The reply was cut off by the token limit.
    TokenLimit,
    /// The reply had no content.
    EmptyReply,
    /// The reply was JSON for another schema.
    SchemaIgnored,
    /// The reply was prose, broken or unfinished JSON, or two different objects.
    Garbled,
    /// The reply passed a limit on size or depth.
    ReplyTooLarge,
    /// The reply had the right shape, and wrong values.
    WrongValues,
    /// A validator gave up.
    GaveUp,
    /// A retry did not repeat the items that had been delivered.
    ItemsChanged,
    /// A replay-only store has no valid reply to the request. Nothing was sent.
    NotStored,
    /// A bulk run reached its spend cap.
    SpendCap,
    /// The attempt was closed because another one answered first, or because the call was dropped.
    /// A call as a whole never ends with this.
    Cancelled,
}

impl From<DecodeErrorKind> for ErrorKind {
    fn from(kind: DecodeErrorKind) -> Self {
        match kind {
            DecodeErrorKind::Empty => Self::EmptyReply,
            DecodeErrorKind::NotJson | DecodeErrorKind::CutOff | DecodeErrorKind::Conflicting => {
                Self::Garbled
            }
            DecodeErrorKind::OtherSchema => Self::SchemaIgnored,
            DecodeErrorKind::WrongValues => Self::WrongValues,
            DecodeErrorKind::TooLarge | DecodeErrorKind::TooDeep => Self::ReplyTooLarge,
            DecodeErrorKind::EndlessWhitespace => Self::Stalled,
            DecodeErrorKind::MissingChoices | DecodeErrorKind::MissingSource => {
                Self::InvalidOptions
            }
            DecodeErrorKind::SourceTooLarge => Self::InvalidInput,
        }
    }
}
