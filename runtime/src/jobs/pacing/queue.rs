//! The order in which waiting calls are admitted.

use std::collections::BTreeMap;

pub(super) type CallId = u64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// It has sent nothing yet.
    #[default]
    Fresh,
    /// It is asking again, or trying another provider or model.
    UnderWay,
    /// The run has taken its last failure on itself.
    Held,
}

/// A call's priority, and its turn among the calls of that priority.
pub(super) type Place = (Priority, u64);

#[derive(Default)]
pub(super) struct Queue {
    waiting: BTreeMap<Place, CallId>,
    turns: u64,
}

impl Queue {
    pub fn join(&mut self, call: CallId, priority: Priority) -> Place {
        self.turns += 1;
        self.waiting.insert((priority, self.turns), call);
        (priority, self.turns)
    }

    pub fn leave(&mut self, place: Place) {
        self.waiting.remove(&place);
    }

    /// Older work goes first. But an outage is probed with a fresh input, since those that have failed
    /// may be at fault themselves.
    pub fn head(&self, is_outage: bool) -> Option<CallId> {
        use Priority::*;
        let first = |priority| {
            self.waiting
                .range((priority, 0)..=(priority, u64::MAX))
                .next()
        };
        let order = if is_outage {
            [UnderWay, Fresh, Held]
        } else {
            [UnderWay, Held, Fresh]
        };
        order.into_iter().find_map(first).map(|(_, &call)| call)
    }
}
