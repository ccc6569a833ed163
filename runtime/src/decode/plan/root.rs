//! The plan of a whole reply, and what that needs from the options.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::{Expect, Plan, build};
use crate::decode::{DecodeError, DecodeErrorKind, DecodeOptions};
use crate::schema::{self, Handle, Noted, Purpose, Shape};
use crate::source;

pub(in crate::decode) struct Root {
    pub plan: &'static Plan,
    /// The value is not an object, and so travels inside `{"value": ..}`.
    pub is_carried: bool,
    pub choice_names: BTreeSet<&'static str>,
    pub needs_source: bool,
}

impl Root {
    /// The root for `handle`. Despite its `'static`, it may only be used for as long as `handle`,
    /// or a clone of it, exists.
    #[inline]
    pub fn of(handle: &Handle) -> &'static Self {
        thread_local! {
            /// The roots of the types that this thread used last, each with the address of its shape.
            static RECENT: [Cell<Option<(usize, &'static Root)>>; 8] =
                const { [const { Cell::new(None) }; 8] };
        }
        // A run-time schema can be freed, and its address then used again, so it is never remembered here.
        if !handle.is_of_type() {
            return Self::from_arena(handle);
        }
        // The arena takes a lock that all threads share, which is a large part of the time for a short reply.
        let address = std::ptr::from_ref(handle.shape()).addr();
        RECENT.with(|recent| {
            let entry = &recent[address / size_of::<Shape>() % recent.len()];
            match entry.get() {
                Some((known, root)) if known == address => root,
                // The entry is empty, or another type has it. The latest type wins.
                _ => {
                    let root = Self::from_arena(handle);
                    entry.set(Some((address, root)));
                    root
                }
            }
        })
    }

    fn from_arena(handle: &Handle) -> &'static Self {
        let (shape, arena) = (handle.shape(), handle.arena());
        arena.derived(shape, Purpose::Root, || {
            let is_carried = shape.as_object().is_none();
            let plan = if is_carried {
                arena.keep(build::root_carrier(shape, arena))
            } else {
                Plan::in_arena(shape, false, arena)
            };
            let needs_source = shape.notes().any(Noted::is_verbatim);
            Self {
                plan,
                is_carried,
                choice_names: schema::choice_names(shape),
                needs_source,
            }
        })
    }

    /// The plan of the value itself, without its carrier.
    pub fn value_plan(&self) -> &'static Plan {
        match &self.plan.expects {
            Expect::Object(carrier) if self.is_carried => carrier.fields[0].get(),
            _ => self.plan,
        }
    }

    /// Whether `options` have all that a reply needs in order to be judged.
    #[inline]
    pub fn check(&self, options: &DecodeOptions) -> Result<(), DecodeError> {
        if let Some(missing) = self
            .choice_names
            .iter()
            .find_map(|name| options.choices.list(name).err())
        {
            return Err(DecodeError::new(
                DecodeErrorKind::MissingChoices,
                missing.to_string(),
            ));
        }
        match &options.source {
            _ if !self.needs_source || options.trusts_ties => Ok(()),
            None => Err(DecodeError::new(
                DecodeErrorKind::MissingSource,
                "the type has `verbatim` or `Cited` values, which need the text that they come from: give it with \
                 `DecodeOptions::new().source(text)`",
            )),
            Some(source) if source.text().len() > source::MOST_BYTES => Err(DecodeError::new(
                DecodeErrorKind::SourceTooLarge,
                format!(
                    "the source has {} bytes, and the limit is {} MiB: `extract_all` reads a longer text in pieces",
                    source.text().len(),
                    source::MOST_BYTES >> 20
                ),
            )),
            Some(_) => Ok(()),
        }
    }
}
