//! What a call does about a silence.
//!
//! A healthy model is silent too, while it reasons or holds back a long argument. So a silence only
//! starts a rival attempt and leaves the first one open. Whichever answers first wins.

use std::time::Instant;

use super::ending::LOST_RACE;
use super::retrying::RetryScope;
use super::{Call, NextAttempt};
use crate::call::open_attempt::OpenAttempt;
use crate::call::planner::{Plan, Planner};
use crate::call::setup::LONGEST_SILENCE;
use crate::call::signal::AttemptId;
use crate::call::timing::{OLDEST_IS_KEPT_FOR, RIVAL_RETRY, later};

impl Call {
    /// Starts a rival if one is due, or else gives the time at which one may be.
    pub(super) fn consider_rival(&mut self, now: Instant) -> Option<Instant> {
        let decisive = self.model.history.decisive();
        if decisive.is_some_and(|last| last.failure.is_final_answer()) {
            return self.await_last_chance(now);
        }
        let limits = &self.setup.limits;
        if !limits.races || self.model.history.spent() + self.open.len() >= limits.max_attempts {
            return None;
        }
        // While any open attempt is doing well, there is no need for another.
        let overdue_at = self.open.iter().try_fold(now, |latest, attempt| {
            Some(latest.max(attempt.overdue_at()?))
        })?;
        let due_at = overdue_at.max(self.race.not_before.unwrap_or(now));
        if due_at > now {
            return Some(due_at);
        }
        // An earlier rival has failed in a way that rules out any further request to this model.
        if self.retry_scope() != RetryScope::SameModel {
            return None;
        }
        let Some(roster) = &self.model.roster else {
            self.look_up();
            return None;
        };

        let advice = self.setup.memory.recall(self.subject(), now);
        let Some((plan, replaces)) = self.plan_rival(&self.planner(roster, &advice, now), now)
        else {
            // What is ruled out now may be allowed once one of these times has come.
            let times = self
                .open
                .iter()
                .flat_map(|attempt| [attempt.too_silent_at(), kept_until(attempt)]);
            return times.filter(|&time| time > now).min();
        };
        if plan.not_before > now {
            return Some(plan.not_before);
        }
        // Another call has just been saved from a hang, so this silence is most likely one as well.
        let is_likely_hung = advice
            .rescued_at
            .is_some_and(|rescued_at| rescued_at >= self.open[0].sent);
        // Nor may an empty budget leave the whole deadline to reasoning that never ends.
        let is_free = is_likely_hung || self.open[0].has_only_reasoned_for(LONGEST_SILENCE, now);
        // One reservation covers all rivals of a call.
        self.race.has_reservation =
            self.race.has_reservation || (!is_free && self.setup.memory.reserve_for_race());
        if self.race.has_reservation || is_free {
            self.launch(
                NextAttempt {
                    route: plan.route,
                    replaces,
                },
                now,
            );
        } else {
            self.postpone_rival(now);
        }
        self.race.not_before.filter(|&time| time > now)
    }

    /// One attempt has refused or run out of tokens, so the call fails unless the other gives a value. That
    /// one may be only slow, so it is closed only after a long silence. Gives the time at which that is due.
    fn await_last_chance(&mut self, now: Instant) -> Option<Instant> {
        let closes_at = |attempt: &OpenAttempt| kept_until(attempt).max(attempt.too_silent_at());
        self.close_where(|attempt| now >= closes_at(attempt), LOST_RACE, now);
        self.open.iter().map(closes_at).min()
    }

    pub(super) fn postpone_rival(&mut self, now: Instant) {
        self.race.not_before = Some(now + RIVAL_RETRY);
    }

    /// The rival, with the open attempt that has to make room for it.
    fn plan_rival(&self, planner: &Planner<'_>, now: Instant) -> Option<(Plan, Option<AttemptId>)> {
        let slug = |attempt: &OpenAttempt| attempt.slug(planner.roster);
        let is_silent = |attempt: &OpenAttempt| now >= attempt.too_silent_at();
        match &self.open[..] {
            [only] => {
                // A provider that has not had a turn comes first, and then one that was only slow.
                let is_paused = only.transcript.has_content && is_silent(only);
                let elsewhere = planner
                    .rival(&[slug(only)], false)
                    .or_else(|| planner.rival(&[slug(only)], true));
                // Before any output, a second request to the same provider would only queue behind the first.
                Some((
                    elsewhere.or_else(|| is_paused.then(|| planner.retry()).flatten())?,
                    None,
                ))
            }
            // Only two attempts may be open, so a third has to replace one of them.
            [oldest, newest] => {
                if let Some(plan) = planner.rival(&[slug(oldest), slug(newest)], false) {
                    // An attempt that has begun to answer is the better one to keep. Of two that have
                    // not, the older may be about to. Of two that have, the longer pause is the worse sign.
                    let rank = |each: &&OpenAttempt| each.has_output().then_some(each.silent_since);
                    let weakest = [newest, oldest]
                        .into_iter()
                        .filter(|each| is_silent(each))
                        .min_by_key(rank);
                    let may_be_closed =
                        |each: &&OpenAttempt| each.id == newest.id || now >= kept_until(each);
                    return Some((plan, Some(weakest.filter(may_be_closed)?.id)));
                }
                // Every provider has had a turn, but one was closed early. If the oldest attempt names no
                // provider, it may be on the same one as the newest, and then it is of no use.
                let may_be_double =
                    slug(oldest).is_none() && is_silent(oldest) && now >= kept_until(oldest);
                Some((
                    planner
                        .rival(&[slug(newest)], true)
                        .filter(|_| may_be_double)?,
                    Some(oldest.id),
                ))
            }
            _ => None,
        }
    }
}

/// Until this time, the oldest attempt is not closed to make room for a rival.
fn kept_until(attempt: &OpenAttempt) -> Instant {
    later(attempt.silent_since, OLDEST_IS_KEPT_FOR)
}
