//! The stored format. An entry of any earlier version has to open in every later release.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::hash::sha256;
use super::request::HashedRequest;
use crate::call::report::{Report, Stored, Usage};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct EntryFile<'a> {
    version: u32,
    /// It is there for people, and to tell how another request differs. Only its hash finds the entry.
    request: &'a HashedRequest<'a>,
    #[serde(flatten)]
    entry: &'a Entry,
}

#[derive(Deserialize)]
struct Head {
    version: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub reply: String,
    /// The hash of the key and the reply. A damaged reply could otherwise still be valid.
    checksum: String,
    pub model: String,
    pub served_model: Option<String>,
    pub provider: Option<String>,
    /// The rest is for all attempts of the call together.
    prompt_tokens: u64,
    completion_tokens: u64,
    reasoning_tokens: u64,
    cached_tokens: u64,
    cost: Option<f64>,
    seconds: f64,
}

pub(super) enum Unreadable {
    Damaged,
    /// A later release wrote it, so it must not be replaced.
    Newer(u32),
}

impl Entry {
    /// `None` unless the call gave a value.
    pub(super) fn new(key: &str, report: &Report) -> Option<Self> {
        let reply = report.answer()?;
        let accepted = report.attempts.last()?;
        let Usage {
            prompt_tokens,
            completion_tokens,
            reasoning_tokens,
            cached_tokens,
        } = report.usage();
        Some(Self {
            reply: reply.to_owned(),
            checksum: checksum(key, reply),
            model: accepted.model.clone(),
            served_model: accepted.served_model.clone(),
            provider: accepted.provider.clone(),
            prompt_tokens,
            completion_tokens,
            reasoning_tokens,
            cached_tokens,
            cost: report.cost(),
            seconds: report
                .attempts
                .iter()
                .map(|attempt| attempt.elapsed.as_secs_f64())
                .sum(),
        })
    }

    pub(super) fn read(key: &str, json: &str) -> Result<Self, Unreadable> {
        let json = without_byte_order_mark(json);
        // The version is read alone first, because a later format may have other fields.
        match serde_json::from_str::<Head>(json).map(|head| head.version) {
            Ok(VERSION) => {
                let entry = serde_json::from_str::<Self>(json).ok();
                entry
                    .filter(|entry| entry.checksum == checksum(key, &entry.reply))
                    .ok_or(Unreadable::Damaged)
            }
            Ok(version) if version > VERSION => Err(Unreadable::Newer(version)),
            _ => Err(Unreadable::Damaged),
        }
    }

    pub(super) fn json(&self, request: &HashedRequest<'_>) -> String {
        let written = EntryFile {
            version: VERSION,
            request,
            entry: self,
        };
        serde_json::to_string_pretty(&written).expect("all of its keys are strings") + "\n"
    }

    pub fn stored(&self) -> Stored {
        let Self {
            prompt_tokens,
            completion_tokens,
            reasoning_tokens,
            cached_tokens,
            ..
        } = *self;
        Stored {
            cost: self.cost,
            usage: Usage {
                prompt_tokens,
                completion_tokens,
                reasoning_tokens,
                cached_tokens,
            },
            elapsed: Duration::try_from_secs_f64(self.seconds).unwrap_or_default(),
        }
    }
}

/// An editor may have put a byte-order mark before an entry.
pub(super) fn without_byte_order_mark(json: &str) -> &str {
    json.trim_start_matches('\u{feff}')
}

fn checksum(key: &str, reply: &str) -> String {
    sha256(&[key.as_bytes(), reply.as_bytes()].concat())
}
