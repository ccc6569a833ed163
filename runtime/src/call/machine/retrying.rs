//! What a call does when no attempt is open.

use std::time::Instant;

use super::{Call, Launch, ModelState};
use crate::call::failure::Blame;
use crate::call::history::Tried;
use crate::call::kind::ErrorKind;
use crate::call::planner::Plan;
use crate::call::route::Roster;
use crate::call::signal::{Action, Holdup};

/// What is still worth trying after the last failure.
#[derive(PartialEq)]
pub(super) enum Outlook {
    SameModel,
    NextModel,
    Nothing,
}

enum Next {
    Send(Plan),
    LookUp,
    TellRun(Holdup),
    GiveUp(Outlook),
}

impl Call {
    /// Queues what comes next, or else gives the time at which a pause ends.
    pub(super) fn retry(&mut self, now: Instant) -> Option<Instant> {
        loop {
            match self.next(now) {
                Next::GiveUp(Outlook::NextModel) if self.has_fallback() && now < self.deadline => {
                    self.model = ModelState::new(&self.setup, self.model.index + 1);
                    continue;
                }
                // This comes before the deadline, so that the user hears of the failure itself.
                Next::GiveUp(_) => self.give_up(true),
                _ if now >= self.deadline => self.give_up(false),
                Next::LookUp => self.look_up(),
                Next::TellRun(holdup) => self.actions.push_back(Action::HeldUp(holdup)),
                Next::Send(Plan { route, not_before }) => {
                    // A watcher hears of the restart before the pause, and does not look at a dead
                    // value during it.
                    if self.setup.is_watched {
                        self.screen
                            .restart(&mut |news| self.actions.push_back(Action::Show(news)));
                    }
                    if not_before > now {
                        return Some(not_before);
                    }
                    self.launch(
                        Launch {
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

    /// Answers [`Action::HeldUp`]. If the run waits in the call's place, the attempt does not count
    /// against `max_attempts`, and the call makes no pause of its own.
    pub fn handle_excuse(&mut self, holdup: &Holdup, is_excused: bool, now: Instant) {
        let history = &mut self.model.history.0;
        if let Some(last) = history.last_mut() {
            last.is_excused = Some(is_excused);
        }
        // The providers that failed on the way here were a part of the same outage.
        let is_untold =
            |tried: &&mut Tried| tried.is_excused.is_none() && tried.failure.needs_rest();
        for tried in history.iter_mut().rev().skip(1).take_while(is_untold) {
            tried.is_excused = Some(is_excused);
        }
        // A provider that asked for a longer wait than this one is still left alone.
        for tried in history
            .iter_mut()
            .filter(|tried| is_excused && tried.rested_at <= holdup.until)
        {
            tried.rested_at = now;
        }
    }

    pub(super) fn outlook(&self) -> Outlook {
        let Some(last) = self
            .model
            .history
            .decisive()
            .filter(|last| !last.failure.is_adaptable())
        else {
            return Outlook::SameModel;
        };
        match last.failure.blame {
            Blame::Account | Blame::Request => Outlook::Nothing,
            Blame::Values if !self.setup.limits.asks_again => Outlook::Nothing,
            Blame::Model => Outlook::NextModel,
            // A server that has hung once would use up the deadline, and leave none for the next client.
            _ if self.setup.has_successor
                && last.failure.kind == ErrorKind::Stalled
                && self.is_only_provider() =>
            {
                Outlook::NextModel
            }
            // A model must not be pressed to change an answer that it stands by.
            _ if last.is_repeat => Outlook::NextModel,
            _ => Outlook::SameModel,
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
        let (outlook, history) = (self.outlook(), &self.model.history);
        if outlook != Outlook::SameModel {
            return Next::GiveUp(outlook);
        }
        let is_untold = |last: &&Tried| {
            self.setup.is_paced && last.failure.needs_rest() && last.is_excused.is_none()
        };
        let untold = history.0.last().filter(is_untold);
        // The run may yet excuse the last attempt, so it is told before the attempts are counted.
        let is_spent = history.spent() >= self.setup.limits.max_attempts;
        if is_spent && untold.is_none() {
            return Next::GiveUp(Outlook::NextModel);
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
            return Next::GiveUp(Outlook::NextModel);
        };

        // The run is told only if the call cannot simply go to another provider at once. One
        // provider's rate limit must not slow down the calls that others can serve.
        if let Some(last) = untold
            && (is_spent
                || plan.not_before > now
                || last.provider.is_none()
                || !planner.avoids(&plan.route, last))
        {
            return Next::TellRun(Holdup {
                kind: last.failure.kind,
                retry_after: last.failure.retry_after.map(|_| plan.not_before - now),
                until: plan.not_before,
                sent: last.sent,
                has_fallback: self.has_fallback() || self.setup.has_successor,
            });
        }
        // A wait that ends after the deadline is of no use, but a fallback model may be.
        if is_spent || (plan.not_before > now && plan.not_before >= self.deadline) {
            return Next::GiveUp(Outlook::NextModel);
        }
        Next::Send(plan)
    }
}
