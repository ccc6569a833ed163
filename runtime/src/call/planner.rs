//! Where the next attempt goes: a pure function of one model's attempts so far.

use std::collections::BTreeSet;
use std::time::Instant;

use super::failure::Blame;
use super::history::{FailedAttempt, History};
use super::memory::Advice;
use super::route::{Roster, Route};
use super::timing::LONGEST_BACKOFF;

pub(super) struct Planner<'a> {
    pub history: &'a History,
    pub roster: &'a Roster,
    pub advice: &'a Advice,
    /// The routes of the attempts that are open.
    pub open_routes: Vec<&'a Route>,
    pub asks_again: bool,
    pub now: Instant,
    pub deadline: Instant,
}

/// The next request, and the time from which it may be sent.
pub(super) struct Plan {
    pub route: Route,
    pub not_before: Instant,
}

type Slugs = BTreeSet<String>;

impl Planner<'_> {
    /// The attempt to make when none is open. `None` if only providers that refused the request are left.
    pub fn retry(&self) -> Option<Plan> {
        let ignored = self.most_that_can_be_ignored();
        let pinned = self
            .has_unknown_culprit()
            .then(|| self.untried(&self.failed()))
            .flatten();
        let plan = self.plan(ignored, pinned);
        let would_refuse_again = |last: &FailedAttempt| {
            last.failure.blame == Blame::Provider && !last.failure.is_adaptable()
        };
        // A provider that has refused the request would refuse it again.
        let is_hopeless = self.history.decisive().is_some_and(|last| would_refuse_again(last) && !self.avoids(&plan.route, last))
            // The very request that found no provider would find none again.
            || self.history.0.iter().any(|tried| tried.failure.blame == Blame::Routing && tried.route == plan.route);
        (!is_hopeless).then_some(plan)
    }

    /// Plans an attempt on a provider that is not `busy` with an open attempt. A `None` in `busy`
    /// is a provider that has not been named. `takes_second_turn` allows the providers whose
    /// attempts were only closed for being slow.
    pub fn rival(&self, busy: &[Option<String>], takes_second_turn: bool) -> Option<Plan> {
        let mut avoided = self.history.culprits(self.roster, |tried| {
            !(takes_second_turn && tried.was_cancelled())
        });
        avoided.extend(busy.iter().flatten().cloned());
        // An unnamed provider cannot be excluded, so the rival is pinned to one that is likely to
        // differ.
        if busy.contains(&None) {
            return Some(self.plan(Slugs::new(), Some(self.untried(&avoided)?)));
        }
        // The providers that earlier calls found faulty are avoided too, if that leaves any.
        let ignored = [&avoided | &self.advice.faulty, avoided]
            .into_iter()
            .find(|slugs| self.leaves_a_provider(slugs))?;
        let pinned = self
            .has_unknown_culprit()
            .then(|| self.untried(&ignored))
            .flatten();
        Some(self.plan(ignored, pinned))
    }

    /// Whether `route` keeps away from whoever was at fault in `tried`.
    pub fn avoids(&self, route: &Route, tried: &FailedAttempt) -> bool {
        match tried.culprit(self.roster) {
            Some(slug) => {
                route.ignored.contains(&slug)
                    || route.pinned.as_ref().is_some_and(|pinned| *pinned != slug)
            }
            // After a failure that named nobody, a pin is the only way to go elsewhere.
            None => route.pinned.is_some() && tried.has_unknown_culprit(),
        }
    }

    fn plan(&self, mut ignored: Slugs, pinned: Option<String>) -> Plan {
        ignored.retain(|slug| Some(slug) != pinned.as_ref());
        let preferred = self
            .advice
            .preferred
            .clone()
            .filter(|slug| self.roster.can_choose && !ignored.contains(slug));
        let adaptations = self
            .advice
            .adaptations
            .and(self.history.adaptations())
            .and(self.roster.adaptations);
        let mut route = Route {
            ignored,
            pinned,
            preferred,
            adaptations,
            rejected: None,
        };
        route.rejected = match self.history.decisive() {
            // Another provider has not seen the bad reply, and gets the original request.
            Some(last)
                if !last.failure.needs_wait()
                    && !last.was_cancelled()
                    && self.avoids(&route, last) =>
            {
                None
            }
            // The same provider is shown its reply and what was wrong with it.
            Some(last) if last.rejection.is_some() && self.asks_again => Some(last.record),
            // The last request never got an answer, so it is repeated, even if it was a follow-up.
            last => last.and_then(|last| last.route.rejected),
        };
        // A provider's wait binds only that provider. One that names nobody binds every request.
        let binds =
            |tried: &&FailedAttempt| tried.provider.is_none() || !self.avoids(&route, tried);
        let waits = self
            .history
            .0
            .iter()
            .filter(|tried| tried.failure.needs_wait())
            .filter(binds);
        Plan {
            not_before: waits
                .map(|tried| tried.wait_ends_at)
                .fold(self.now, Instant::max),
            route,
        }
    }

    fn failed(&self) -> Slugs {
        self.history.culprits(self.roster, |_| true)
    }

    fn has_unknown_culprit(&self) -> bool {
        self.history
            .0
            .iter()
            .any(FailedAttempt::has_unknown_culprit)
    }

    /// The providers to avoid. Once all have failed, the one with the lightest fault gets another turn.
    fn most_that_can_be_ignored(&self) -> Slugs {
        let failed = self.failed();
        let culprits =
            |counts: &dyn Fn(&FailedAttempt) -> bool| self.history.culprits(self.roster, counts);
        let refusing = culprits(&|tried| tried.failure.blame == Blame::Provider);
        let waiting = culprits(&|tried| tried.failure.needs_wait());
        let only_slow = &failed - &culprits(&|tried| !tried.was_cancelled());

        let wait_ends_at = |slug: &String| {
            let own = self
                .history
                .0
                .iter()
                .filter(|tried| tried.culprit(self.roster).as_ref() == Some(slug));
            own.map(|tried| tried.wait_ends_at).max()
        };
        // Of the providers that have to be waited for, this one is free first.
        let soonest = (&waiting - &refusing).into_iter().min_by_key(wait_ends_at);
        let is_soon = soonest
            .as_ref()
            .and_then(wait_ends_at)
            .is_some_and(|at| at < self.deadline.min(self.now + LONGEST_BACKOFF));
        let all_but_soonest = &failed - &Slugs::from_iter(soonest);

        // The sets go from the strictest to the most lenient, and the first that leaves a provider
        // is taken. Say that A garbled a reply and B asked for a wait: B is asked again if its wait
        // is short, and otherwise A is.
        let choices = [
            Some(&failed | &self.advice.faulty),
            Some(failed.clone()),
            // Allows those that were only closed for being slow.
            Some(&failed - &only_slow),
            // Allows the one whose short wait ends first.
            is_soon.then(|| all_but_soonest.clone()),
            // Allows those that only gave a bad reply.
            Some(&refusing | &waiting),
            // Accepts a long wait.
            Some(all_but_soonest),
            Some(refusing),
        ];
        choices
            .into_iter()
            .flatten()
            .find(|ignored| self.leaves_a_provider(ignored))
            .unwrap_or_default()
    }

    fn leaves_a_provider(&self, ignored: &Slugs) -> bool {
        // The roster does not know of rules on data or price, so the server has the last word.
        let found_none = |tried: &FailedAttempt| {
            tried.is_too_narrow()
                && tried.route.pinned.is_none()
                && tried.route.ignored.is_subset(ignored)
        };
        let slugs = &self.roster.slugs;
        self.roster.can_choose
            && !self.history.0.iter().any(found_none)
            // Without a catalogue, the client has to assume that another provider exists.
            && (slugs.is_empty()
                || slugs
                    .iter()
                    .any(|slug| !ignored.contains(slug) && !self.is_unroutable(slug)))
    }

    /// Whether a request that was pinned to `slug` found no endpoint.
    fn is_unroutable(&self, slug: &str) -> bool {
        self.history
            .0
            .iter()
            .any(|tried| tried.is_too_narrow() && tried.route.pinned.as_deref() == Some(slug))
    }

    /// The most promising provider that is not `avoided`, if there are several to tell apart.
    fn untried(&self, avoided: &Slugs) -> Option<String> {
        let slugs = self
            .roster
            .slugs
            .iter()
            .filter(|_| self.roster.can_choose && self.roster.slugs.len() > 1);
        // A request that named nobody has most likely gone to the provider that it asked for first.
        let unnamed = || {
            self.history
                .0
                .iter()
                .filter(|tried| tried.has_unknown_culprit())
                .map(|tried| &tried.route)
        };
        let went_first = |slug: &String| {
            unnamed()
                .chain(self.open_routes.iter().copied())
                .any(|route| route.pinned.is_none() && route.preferred.as_ref() == Some(slug))
        };
        // The least tuple wins, and `false` is less than `true`. Ties keep the catalogue's order.
        let rank = |slug: &&String| {
            (
                went_first(slug),
                self.advice.faulty.contains(*slug),
                self.advice.preferred.as_ref() != Some(slug),
            )
        };
        slugs
            .filter(|slug| !avoided.contains(*slug) && !self.is_unroutable(slug))
            .min_by_key(rank)
            .cloned()
    }
}
