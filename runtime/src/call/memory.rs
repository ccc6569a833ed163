//! What the calls of one client learn for each other.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::adaptation::Adaptations;
use super::timing::{FIRST_RACE_DELAY, SHORTEST_RACE_DELAY, USUAL_WAITS_TO_RACE, later};

/// A server may come to take what it refused, so the usual form is tried again after this long.
const ADAPTATIONS_LAST: Duration = Duration::from_secs(3_600);
/// The usual wait is known from this many calls, and goes by the last `WAITS_KEPT`.
const FEWEST_WAITS: usize = 8;
const WAITS_KEPT: usize = 32;
/// A service may have a schema for each customer, so the older half is forgotten at this many.
const MOST_TOPICS: usize = 1_024;

/// The cost of one rival that loses. Each call adds 1 to the budget, so ten calls pay for one such
/// rival.
const RIVAL_COST: i32 = 10;
const FIRST_BUDGET: i32 = 2 * RIVAL_COST;
const FULL_BUDGET: i32 = 10 * RIVAL_COST;
/// A race may need a second rival, if the first goes to the very provider that hangs.
const RACE_RESERVATION: i32 = 2 * RIVAL_COST;

pub(crate) struct Memory(Mutex<State>);

struct State {
    records: HashMap<u64, Record>,
    /// For each model, the form that the server takes and until when that is trusted.
    adaptations: HashMap<String, (Adaptations, Instant)>,
    budget: i32,
}

/// What a call is about. `topic` stands for a model with a schema, and `account` for a key.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub model: &'a str,
    pub topic: u64,
    pub account: u64,
}

struct Record {
    faults: Vec<Fault>,
    /// The provider that answered after an unnamed one had failed, and until when it is tried
    /// first.
    preferred: Option<(String, Instant)>,
    /// When a rival last saved a call from a silent provider.
    rescued_at: Option<Instant>,
    waits: VecDeque<Duration>,
    used_at: Instant,
}

struct Fault {
    slug: String,
    until: Instant,
    /// Set if the provider fails only for this account, as with a rate limit.
    account: Option<u64>,
}

/// What earlier calls have learnt about a subject.
#[derive(Default)]
pub(super) struct Advice {
    pub faulty: BTreeSet<String>,
    pub preferred: Option<String>,
    pub rescued_at: Option<Instant>,
    pub adaptations: Adaptations,
}

/// What an answer shows about the providers and the request's form.
#[derive(Default)]
pub(super) struct Findings {
    /// The provider that answered, if it is known and others failed.
    pub healthy: Option<String>,
    /// The providers that failed the same request, each with whether it did so for this account only.
    pub faulty: Vec<(String, bool)>,
    /// The provider that failed was not named, so it cannot be avoided. Later calls try `healthy`
    /// first instead.
    pub prefers_healthy: bool,
    /// How long `faulty` and the preference hold.
    pub lasts: Duration,
    /// The answer came while an earlier attempt was still silent.
    pub is_rescue: bool,
    pub first_wait: Option<Duration>,
    /// The form of the request, if this call had to find it.
    pub adaptations: Option<Adaptations>,
}

impl Default for Memory {
    fn default() -> Self {
        Self(Mutex::new(State {
            records: HashMap::new(),
            adaptations: HashMap::new(),
            budget: FIRST_BUDGET,
        }))
    }
}

impl Memory {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn recall(&self, subject: Subject<'_>, now: Instant) -> Advice {
        let state = self.state();
        let adaptations = state
            .adaptations
            .get(subject.model)
            .filter(|(_, until)| *until > now);
        let adaptations = adaptations.map_or(Adaptations::NONE, |&(adaptations, _)| adaptations);
        let Some(record) = state.records.get(&subject.topic) else {
            return Advice {
                adaptations,
                ..Advice::default()
            };
        };
        let applies = |fault: &&Fault| {
            fault.until > now
                && fault
                    .account
                    .is_none_or(|account| account == subject.account)
        };
        Advice {
            faulty: record
                .faults
                .iter()
                .filter(applies)
                .map(|fault| fault.slug.clone())
                .collect(),
            preferred: record
                .preferred
                .as_ref()
                .filter(|(_, until)| *until > now)
                .map(|(slug, _)| slug.clone()),
            rescued_at: record.rescued_at,
            adaptations,
        }
    }

    /// How long a silence before any output may last without a rival.
    pub(super) fn first_race_delay(&self, topic: u64) -> Duration {
        let usual_wait = self
            .state()
            .records
            .get(&topic)
            .and_then(Record::usual_wait);
        usual_wait.map_or(FIRST_RACE_DELAY, |wait| {
            (wait * USUAL_WAITS_TO_RACE).max(SHORTEST_RACE_DELAY)
        })
    }

    pub(super) fn learn(&self, subject: Subject<'_>, findings: Findings, now: Instant) {
        let mut state = self.state();
        if let Some(adaptations) = findings.adaptations {
            state.adaptations.retain(|_, (_, until)| *until > now);
            state.adaptations.insert(
                subject.model.to_owned(),
                (adaptations, now + ADAPTATIONS_LAST),
            );
        }
        if state.records.len() >= MOST_TOPICS && !state.records.contains_key(&subject.topic) {
            let mut times: Vec<Instant> = state
                .records
                .values()
                .map(|record| record.used_at)
                .collect();
            // Dropping half at once makes this search rare.
            let median = *times.select_nth_unstable(MOST_TOPICS / 2).1;
            state.records.retain(|_, record| record.used_at > median);
        }
        let blank = || Record {
            faults: Vec::new(),
            preferred: None,
            rescued_at: None,
            waits: VecDeque::new(),
            used_at: now,
        };
        state
            .records
            .entry(subject.topic)
            .or_insert_with(blank)
            .learn(findings, subject.account, now);
    }

    /// Adds one call's share to the budget for rivals.
    pub(super) fn count_call(&self) {
        let mut state = self.state();
        state.budget = (state.budget + 1).min(FULL_BUDGET);
    }

    /// Sets a part of the budget aside for a race, if there is any left.
    pub(super) fn reserve_for_race(&self) -> bool {
        let mut state = self.state();
        let has_budget = state.budget >= RIVAL_COST;
        // This may leave the budget below zero. `settle_race` returns what the race did not use.
        if has_budget {
            state.budget -= RACE_RESERVATION;
        }
        has_budget
    }

    /// Ends a race. `had_reservation` says whether it was paid for, and `wasted` counts the rivals that lost.
    pub(super) fn settle_race(&self, had_reservation: bool, wasted: usize) {
        let mut state = self.state();
        let spent =
            i32::try_from(wasted).map_or(FULL_BUDGET, |wasted| wasted.saturating_mul(RIVAL_COST));
        let budget = state.budget + if had_reservation { RACE_RESERVATION } else { 0 };
        state.budget = budget
            .saturating_sub(spent)
            .clamp(-FULL_BUDGET, FULL_BUDGET);
    }
}

impl Record {
    fn learn(&mut self, findings: Findings, account: u64, now: Instant) {
        self.used_at = now;
        self.rescued_at = findings.is_rescue.then_some(now).or(self.rescued_at);
        if let Some(wait) = findings.first_wait {
            // The newest wait is at the front, so this drops the oldest.
            self.waits.truncate(WAITS_KEPT - 1);
            self.waits.push_front(wait);
        }
        // A provider is blamed only if another one is known to have served the same request.
        let Some(healthy) = findings.healthy else {
            return;
        };
        let until = later(now, findings.lasts);
        for (slug, is_for_one_account) in findings.faulty {
            // A fault for one account leaves the preference alone, since others still gain by it.
            let account = is_for_one_account.then_some(account);
            self.preferred
                .take_if(|(preferred, _)| *preferred == slug && account.is_none());
            self.faults
                .retain(|fault| fault.slug != slug || fault.account != account);
            self.faults.push(Fault {
                slug,
                until,
                account,
            });
        }
        // The provider has just answered, so what was held against it no longer holds.
        let is_disproved = |fault: &Fault| {
            fault.slug == healthy && fault.account.is_none_or(|other| other == account)
        };
        self.faults
            .retain(|fault| fault.until > now && !is_disproved(fault));
        if findings.prefers_healthy {
            self.preferred = Some((healthy, until));
        }
    }

    /// The wait that nine calls in ten stay within. The median would race every long input.
    fn usual_wait(&self) -> Option<Duration> {
        let mut waits = [Duration::ZERO; WAITS_KEPT];
        let waits = &mut waits[..self.waits.len()];
        waits
            .iter_mut()
            .zip(&self.waits)
            .for_each(|(place, wait)| *place = *wait);
        (waits.len() >= FEWEST_WAITS)
            .then(|| *waits.select_nth_unstable(waits.len() * 9 / 10 - 1).1)
    }
}
