//! What a call does when no attempt is open.

use std::time::Instant;

use super::{Call, ModelState, NextAttempt};
use crate::call::failure::Blame;
use crate::call::history::FailedAttempt;
use crate::call::kind::ErrorKind;
use crate::call::planner::Plan;
use crate::call::route::Roster;
use crate::call::signal::{Action, Holdup};

/// What is still worth trying after the last failure.
#[derive(PartialEq)]
pub(super) enum RetryScope {
    SameModel,
    NextModel,
    Nothing,
}

enum Next {
    Send(Plan),
    LookUp,
    TellRun(Holdup),
    GiveUp(RetryScope),
}

impl Call {
    /// Queues what comes next, or else gives the time at which a pause ends.
    pub(super) fn retry(&mut self, now: Instant) -> Option<Instant> {
        loop {
            match self.next(now) {
                Next::GiveUp(RetryScope::NextModel)
                    if self.has_fallback() && now < self.deadline =>
                {
                    self.model = ModelState::new(&self.setup, self.model.index + 1);
                    continue;
                }
                // This comes before the deadline, so that the user hears of the failure itself.
                Next::GiveUp(_) => self.give_up(true),
                _ if now >= self.deadline => self.give_up(false),
                Next::LookUp => self.look_up(),
                Next::TellRun(holdup) => self.actions.push_back(Action::ReportHoldup(holdup)),
                Next::Send(Plan { route, not_before }) => {
                    // A watcher hears of the restart before the pause, so that it can drop the
                    // failed value at once.
                    if self.setup.is_watched {
                        self.stream_view
                            .restart(&mut |event| self.actions.push_back(Action::Show(event)));
                    }
                    if not_before > now {
                        return Some(not_before);
                    }
                    self.launch(
                        NextAttempt {
                            route,
                            replaces: None,
                        },
                        now,
                    );
                }
            }
            return None;
        }
    }

    /// Answers [`Action::ReportHoldup`]. If the run waits in the call's place, the attempt does not count
    /// against `max_attempts`, and the call makes no pause of its own.
    pub fn handle_holdup_answer(&mut self, holdup: &Holdup, is_taken_by_run: bool, now: Instant) {
        let history = &mut self.model.history.0;
        if let Some(last) = history.last_mut() {
            last.is_taken_by_run = Some(is_taken_by_run);
        }
        // The providers that failed on the way here were a part of the same outage.
        let is_unreported = |tried: &&mut FailedAttempt| {
            tried.is_taken_by_run.is_none() && tried.failure.needs_wait()
        };
        for tried in history.iter_mut().rev().skip(1).take_while(is_unreported) {
            tried.is_taken_by_run = Some(is_taken_by_run);
        }
        // A provider that asked for a longer wait than this one is still left alone.
        for tried in history
            .iter_mut()
            .filter(|tried| is_taken_by_run && tried.wait_ends_at <= holdup.until)
        {
            tried.wait_ends_at = now;
        }
    }

    pub(super) fn retry_scope(&self) -> RetryScope {
        let Some(last) = self
            .model
            .history
            .decisive()
            .filter(|last| !last.failure.is_adaptable())
        else {
            return RetryScope::SameModel;
        };
        match last.failure.blame {
            Blame::Account | Blame::Request => RetryScope::Nothing,
            Blame::Values if !self.setup.limits.asks_again => RetryScope::Nothing,
            Blame::Model => RetryScope::NextModel,
            // A server that has hung once would use up the deadline, and leave none for the next client.
            _ if self.setup.has_fallback_client
                && last.failure.kind == ErrorKind::Stalled
                && self.is_only_provider() =>
            {
                RetryScope::NextModel
            }
            // A model must not be pressed to change an answer that it stands by.
            _ if last.is_repeat => RetryScope::NextModel,
            _ => RetryScope::SameModel,
        }
    }

    fn is_only_provider(&self) -> bool {
        self.model
            .roster
            .as_ref()
            .is_some_and(|roster| !roster.can_choose)
    }

    fn has_fallback(&self) -> bool {
        self.model.index + 1 < self.setup.models.len()
    }

    fn next(&self, now: Instant) -> Next {
        let retry_scope = self.retry_scope();
        let history = &self.model.history;
        if retry_scope != RetryScope::SameModel {
            return Next::GiveUp(retry_scope);
        }
        let is_unreported = |last: &&FailedAttempt| {
            self.setup.is_paced && last.failure.needs_wait() && last.is_taken_by_run.is_none()
        };
        let unreported = history.0.last().filter(is_unreported);
        // The run may yet wait in the call's place, so it is told before the attempts are counted.
        let has_no_attempts_left = history.spent() >= self.setup.limits.max_attempts;
        if has_no_attempts_left && unreported.is_none() {
            return Next::GiveUp(RetryScope::NextModel);
        }

        let advice = self.setup.memory.recall(self.subject(), now);
        // Most calls never need to choose a provider, and so are spared the lookup.
        let needs_roster = self.setup.models[self.model.index].needs_roster
            || history.needs_roster()
            || !advice.faulty.is_empty()
            || advice.preferred.is_some();
        let unneeded = Roster::single();
        let Some(roster) = self
            .model
            .roster
            .as_ref()
            .or((!needs_roster).then_some(&unneeded))
        else {
            return Next::LookUp;
        };
        let planner = self.planner(roster, &advice, now);
        let Some(plan) = planner.retry() else {
            return Next::GiveUp(RetryScope::NextModel);
        };

        // The run is told only if the call cannot simply go to another provider at once. One
        // provider's rate limit must not slow down the calls that others can serve.
        if let Some(last) = unreported
            && (has_no_attempts_left
                || plan.not_before > now
                || last.provider.is_none()
                || !planner.avoids(&plan.route, last))
        {
            return Next::TellRun(Holdup {
                kind: last.failure.kind,
                retry_after: last.failure.retry_after.map(|_| plan.not_before - now),
                until: plan.not_before,
                sent: last.sent,
                has_fallback: self.has_fallback() || self.setup.has_fallback_client,
            });
        }
        // A wait that ends after the deadline is of no use, but a fallback model may be.
        if has_no_attempts_left || (plan.not_before > now && plan.not_before >= self.deadline) {
            return Next::GiveUp(RetryScope::NextModel);
        }
        Next::Send(plan)
    }
}
