//! What a call is given when it begins.

use std::sync::Arc;
use std::time::Duration;

use super::memory::Memory;
use super::redact::Secrets;
use crate::decode::DecodeOptions;
use crate::schema::OutputSchema;

/// The user's options on retries and time.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub max_attempts: usize,
    pub asks_again: bool,
    /// `None` until the user sets it, because the default does not apply to every request.
    pub first_token_timeout: Option<Duration>,
    pub stall_timeout: Duration,
    pub deadline: Duration,
    pub backoff: Duration,
    /// How long later calls avoid a provider that was found at fault.
    pub avoids_for: Duration,
    /// Whether a silence starts a rival attempt.
    pub races: bool,
}

/// How long a silence ends an attempt, unless the user has set a limit.
pub(super) const LONGEST_SILENCE: Duration = Duration::from_secs(180);

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_attempts: 4,
            asks_again: true,
            first_token_timeout: None,
            stall_timeout: LONGEST_SILENCE,
            deadline: Duration::from_secs(600),
            backoff: Duration::from_millis(500),
            avoids_for: Duration::from_secs(300),
            races: true,
        }
    }
}

pub(crate) struct Model {
    pub name: String,
    /// Its answer comes only when it has finished reasoning or writing, so no silence proves a hang.
    pub is_silent: bool,
    /// The form of the very first request depends on who can serve it.
    pub needs_roster: bool,
}

pub(crate) struct Setup {
    /// In the order in which they are asked. There is at least one.
    pub models: Vec<Model>,
    pub limits: Limits,
    pub output: OutputSchema,
    pub decoding: DecodeOptions,
    /// The tool whose call carries the answer, if one does.
    pub tool: Option<String>,
    /// The server may close JSON that was cut off, so only a finish reason shows that it is whole.
    pub needs_finish_reason: bool,
    /// Someone watches the value grow, and wants to hear of each piece.
    pub is_watched: bool,
    /// The user has asked not to see the reasoning, so a watcher gets none even if the server sends it.
    pub hides_reasoning: bool,
    /// The call is one of many, and each attempt has to be admitted.
    pub is_paced: bool,
    /// Another client takes over if the call fails.
    pub has_fallback_client: bool,
    pub secrets: Secrets,
    pub memory: Arc<Memory>,
    /// Tells this schema and mode from others in the memory.
    pub task: u64,
    /// Tells this key from others in the memory.
    pub account: u64,
    /// Decides the random part of each pause.
    pub seed: u64,
}
