//! Gives a stored reply to a call as if it were arriving.

use std::task::Poll;
use std::time::Instant;

use super::entry::Entry;
use crate::call::machine::Call;
use crate::call::piece::Piece;
use crate::call::signal::AttemptId;

/// A watcher sees the value grow in pieces of about this size.
const WATCHED_BYTES: usize = 16;

pub(crate) struct Replay {
    entry: Entry,
    given: usize,
    piece_bytes: usize,
}

impl Replay {
    pub fn new(entry: Entry, is_watched: bool) -> Self {
        Self {
            piece_bytes: if is_watched {
                WATCHED_BYTES
            } else {
                entry.reply.len()
            },
            entry,
            given: 0,
        }
    }

    pub fn poll(&mut self, call: &mut Call, id: AttemptId, now: Instant) -> Poll<()> {
        let Entry {
            reply,
            served_model,
            provider,
            ..
        } = &self.entry;
        // A piece is lengthened if it would end inside a character.
        let end = reply.ceil_char_boundary((self.given + self.piece_bytes).min(reply.len()));
        call.handle_piece(id, Piece::Text(&reply[self.given..end]), now);
        self.given = end;
        if end < reply.len() {
            call.handle_message_end(id, now);
        } else {
            // The last piece brings what a server's last event would, so that the call accepts the
            // reply as whole.
            let names = [
                served_model.as_deref().map(Piece::Model),
                provider.as_deref().map(Piece::Provider),
            ];
            let ending = [
                Piece::Cost(0.0),
                Piece::Finish {
                    word: "stop",
                    failure: None,
                },
            ];
            names
                .into_iter()
                .flatten()
                .chain(ending)
                .for_each(|piece| call.handle_piece(id, piece, now));
            call.handle_end(id, None, now);
        }
        Poll::Ready(())
    }
}
