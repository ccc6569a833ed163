//! What a client has learnt about providers, for each model and schema.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use tokio::time::Instant;

/// Slugs, as a call needs them.
#[derive(Default)]
pub(super) struct Memory {
    pub faulty: BTreeSet<String>,
    /// One that answered after a failure that named nobody, and so left nobody to avoid.
    pub preferred: Option<String>,
}

#[derive(Default)]
pub(super) struct Health(Mutex<HashMap<(String, u64), Record>>);

/// Each slug with the time at which it is forgotten.
#[derive(Default)]
struct Record {
    faulty: BTreeMap<String, Instant>,
    preferred: Option<(String, Instant)>,
}

impl Health {
    pub fn recall(&self, model: &str, fingerprint: u64, now: Instant) -> Memory {
        let mut records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(record) = records.get_mut(&(model.to_owned(), fingerprint)) else { return Memory::default() };
        record.expire(now);
        Memory {
            faulty: record.faulty.keys().cloned().collect(),
            preferred: record.preferred.clone().map(|(slug, _)| slug),
        }
    }

    /// Notes that `good` has answered the very request that others failed.
    pub fn learn(&self, model: &str, fingerprint: u64, good: &str, lesson: Memory, (now, until): (Instant, Instant)) {
        let mut records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        records.retain(|_, record| record.expire(now));
        let record = records.entry((model.to_owned(), fingerprint)).or_default();
        record.preferred.take_if(|(slug, _)| lesson.faulty.contains(slug));
        record.faulty.extend(lesson.faulty.into_iter().map(|slug| (slug, until)));
        record.faulty.remove(good);
        record.preferred = lesson.preferred.map(|slug| (slug, until)).or(record.preferred.take());
    }
}

impl Record {
    /// Forgets what is out of date, and says whether anything is left.
    fn expire(&mut self, now: Instant) -> bool {
        self.faulty.retain(|_, until| *until > now);
        self.preferred.take_if(|(_, until)| *until <= now);
        !self.faulty.is_empty() || self.preferred.is_some()
    }
}
