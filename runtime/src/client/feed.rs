//! Where the output of an open attempt comes from.

use std::task::{Context, Poll};
use std::time::Instant;

use tracing::Span;

use super::backend::generation::Generation;
use super::exchange::Exchange;
use super::store::replay::Replay;
use crate::call::machine::Call;
use crate::call::signal::AttemptId;

/// Dropping it ends the attempt.
pub(super) struct Feed {
    pub id: AttemptId,
    pub span: Span,
    pub origin: Origin,
}

pub(super) enum Origin {
    Http(Exchange),
    Backend(Generation),
    Store(Replay),
}

impl Feed {
    /// Gives `call` the next message that is already at hand, and says whether there was one.
    pub fn read(&mut self, call: &mut Call, now: Instant) -> bool {
        match &mut self.origin {
            Origin::Http(exchange) => exchange.read(call, now),
            _ => false,
        }
    }

    /// Ready once it has taken a step.
    pub fn poll(&mut self, context: &mut Context<'_>, call: &mut Call, now: Instant) -> Poll<()> {
        match &mut self.origin {
            Origin::Http(exchange) => exchange.poll(context, call, now),
            Origin::Store(replay) => replay.poll(call, self.id, now),
            Origin::Backend(generation) => self
                .span
                .in_scope(|| generation.poll(context, call, self.id, now)),
        }
    }
}
