//! The failed attempts on one model, and what they say about its providers.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use super::adaptation::Adaptations;
use super::failure::{Blame, Failure};
use super::kind::ErrorKind;
use super::memory::Findings;
use super::route::{Roster, Route};
use super::row_retry::RowRetry;
use super::signal::AttemptId;
use crate::decode::{DecodeError, UntypedDecoder};

/// An attempt that gave no value, with all that the choice of the next one depends on.
pub(super) struct FailedAttempt {
    pub id: AttemptId,
    /// Its place in the report.
    pub record: usize,
    pub route: Route,
    pub failure: Failure,
    /// The display name, if the reply gave one.
    pub provider: Option<String>,
    /// The server answered, if only with an error.
    pub was_answered: bool,
    pub sent: Instant,
    /// Whoever is to blame is not asked again before this time.
    pub wait_ends_at: Instant,
    /// The reply, if the model could be shown it and asked to do better.
    pub rejection: Option<Rejection>,
    /// The model was asked again, and gave the same wrong answer.
    pub is_repeat: bool,
    /// Whether the bulk run waits in the call's place, so that this attempt is not counted. It is
    /// `None` until the run has been asked.
    pub is_taken_by_run: Option<bool>,
}

/// What a model is shown when it is asked again.
pub(crate) struct Rejection {
    pub reply: Arc<UntypedDecoder>,
    pub error: DecodeError,
    /// It is set if only some rows are asked for.
    pub row_retry: Option<Arc<RowRetry>>,
}

impl FailedAttempt {
    /// Whether it counts against `max_attempts`.
    fn is_counted(&self) -> bool {
        // A rule on data or price can rule out most of the roster, which only a pin finds out. That
        // is quick and free, and happens at most once for each provider.
        let is_unroutable_pin = self.is_too_narrow() && self.route.pinned.is_some();
        !self.failure.is_adaptable() && !is_unroutable_pin && self.is_taken_by_run != Some(true)
    }

    /// Whether the server found no provider only because the client had pinned or excluded some.
    pub fn is_too_narrow(&self) -> bool {
        self.failure.blame == Blame::Routing
            && (self.route.pinned.is_some() || !self.route.ignored.is_empty())
    }

    pub fn was_cancelled(&self) -> bool {
        self.failure.kind == ErrorKind::Cancelled
    }

    fn may_be_providers_fault(&self) -> bool {
        match self.failure.blame {
            // The request's form was at fault, so the same provider may take the next one.
            _ if self.failure.is_adaptable() => false,
            Blame::Sample | Blame::Provider => true,
            // Without a response, the request may never have reached a provider.
            Blame::Outage => self.was_answered,
            // A limit that names no provider is the account's.
            Blame::Limit => self.provider.is_some(),
            _ => false,
        }
    }

    /// Whether a provider may have failed without being named. Only pinning one provider at a time
    /// can then tell which.
    pub fn has_unknown_culprit(&self) -> bool {
        self.may_be_providers_fault() && self.provider.is_none() && self.route.pinned.is_none()
    }

    /// The slug of the provider at fault.
    pub fn culprit(&self, roster: &Roster) -> Option<String> {
        let named = || self.provider.as_ref().map(|name| roster.slug_of(name));
        self.may_be_providers_fault()
            .then(|| named().or_else(|| self.route.pinned.clone()))
            .flatten()
    }
}

#[derive(Default)]
pub(super) struct History(pub Vec<FailedAttempt>);

impl History {
    pub fn spent(&self) -> usize {
        self.0.iter().filter(|tried| tried.is_counted()).count()
    }

    /// The failure that decides what happens next, and that the user is told of. It is the last one
    /// that the client did not cause itself, or else simply the last.
    pub fn decisive(&self) -> Option<&FailedAttempt> {
        let is_our_doing = |tried: &FailedAttempt| {
            tried.is_too_narrow() || tried.was_cancelled() || tried.failure.is_adaptable()
        };
        self.0
            .iter()
            .rfind(|tried| !is_our_doing(tried))
            .or(self.0.last())
    }

    /// Whether the next request depends on who else can serve it.
    pub fn needs_roster(&self) -> bool {
        self.0
            .iter()
            .any(|tried| tried.may_be_providers_fault() || tried.failure.blame == Blame::Routing)
    }

    pub fn adaptations(&self) -> Adaptations {
        self.0.iter().fold(Adaptations::NONE, |all, tried| {
            all.and(tried.failure.adaptation)
        })
    }

    /// The providers at fault in the attempts that `counts` picks.
    pub fn culprits(
        &self,
        roster: &Roster,
        counts: impl Fn(&FailedAttempt) -> bool,
    ) -> BTreeSet<String> {
        self.0
            .iter()
            .filter(|tried| counts(tried))
            .filter_map(|tried| tried.culprit(roster))
            .collect()
    }

    /// What later calls can learn now that attempt `id` has been answered on `route`. The providers
    /// that failed the very same request were at fault, since `healthy` could serve it.
    pub fn findings(
        &self,
        id: AttemptId,
        route: &Route,
        healthy: Option<String>,
        roster: &Roster,
    ) -> Findings {
        // A rival that started later and lost has done nothing wrong.
        let failed = || {
            let is_evidence = move |tried: &&FailedAttempt| !tried.was_cancelled() || tried.id < id;
            self.0
                .iter()
                .filter(is_evidence)
                // A follow-up is another request, so its success says nothing of the first one.
                .filter(|tried| tried.route.rejected == route.rejected)
        };
        // An outage that names nobody may have been the server's, whatever was pinned.
        let is_certain =
            |tried: &&FailedAttempt| tried.provider.is_some() || !tried.failure.needs_wait();
        let blamed = |tried: &FailedAttempt| {
            Some((tried.culprit(roster)?, tried.failure.is_for_one_account))
        };
        // A cap that was lowered for this call's long prompt must not hold for shorter prompts.
        let found = self.adaptations().without(Adaptations::ROOM_FOR_PROMPT);
        Findings {
            healthy: healthy.filter(|_| !self.0.is_empty()),
            faulty: failed().filter(is_certain).filter_map(blamed).collect(),
            prefers_healthy: failed()
                .filter(is_certain)
                .any(FailedAttempt::has_unknown_culprit),
            is_rescue: failed().any(FailedAttempt::was_cancelled),
            // What the catalogue calls for is left out, because each call works that out anew.
            adaptations: (found != Adaptations::NONE).then(|| {
                route
                    .adaptations
                    .without(roster.adaptations.and(Adaptations::ROOM_FOR_PROMPT))
                    .and(found)
            }),
            ..Findings::default()
        }
    }
}
