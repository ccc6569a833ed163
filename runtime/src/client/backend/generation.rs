//! One attempt on a back end. It moves output to the call, and decides nothing.

use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::output::{Inbox, OutputItem};
use super::{Backend, Ending, Failure as BackendFailure, Output, Request};
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::machine::Call;
use crate::call::piece::Piece;
use crate::call::signal::AttemptId;

type Outcome = Result<Ending, BackendFailure>;

/// A back end as a boxed function, so that a client need not name its type.
pub(crate) type Generate =
    Arc<dyn Fn(Request, Output) -> BoxFuture<'static, Outcome> + Send + Sync>;

pub(crate) fn erase(backend: impl Backend) -> Generate {
    let backend = Arc::new(backend);
    Arc::new(move |request, output| {
        let backend = backend.clone();
        async move { backend.generate(request, output).await }.boxed()
    })
}

pub(crate) struct Generation {
    inbox: Inbox,
    stage: Stage,
}

enum Stage {
    Running(BoxFuture<'static, Outcome>),
    /// What it wrote before it ended has yet to be read.
    Ended(Outcome),
    Over,
}

impl Generation {
    pub fn new(generate: &Generate, request: Request) -> Self {
        let (output, inbox) = Output::channel();
        Self {
            inbox,
            stage: Stage::Running(generate(request, output)),
        }
    }

    /// Takes one step. The back end runs only when all that it wrote has been read.
    pub fn poll(
        &mut self,
        context: &mut Context<'_>,
        call: &mut Call,
        id: AttemptId,
        now: Instant,
    ) -> Poll<()> {
        // Some output has been dropped, so what is left must not pass for the answer.
        if self.inbox.has_overflowed() {
            let failure = Failure::new(
                ErrorKind::ReplyTooLarge,
                "the back end wrote more than 512 MiB at once",
            );
            call.handle_end(id, Some(failure), now);
            return Poll::Ready(());
        }
        let item = match &mut self.stage {
            Stage::Over => return Poll::Pending,
            // The ending is held back until all that was written before it has been read.
            Stage::Ended(_) => self.inbox.receiver.try_recv().ok(),
            Stage::Running(generating) => match self.inbox.receiver.poll_recv(context) {
                Poll::Ready(Some(item)) => Some(item),
                _ => {
                    self.stage = Stage::Ended(ready!(generating.poll_unpin(context)));
                    // A thread that still holds a clone of the output must not add to a finished
                    // reply.
                    self.inbox.receiver.close();
                    return Poll::Ready(());
                }
            },
        };
        if let Some(item) = item {
            self.inbox.note_read(&item);
            call.handle_piece(id, piece(&item), now);
            call.handle_message_end(id, now);
        } else if let Stage::Ended(outcome) = std::mem::replace(&mut self.stage, Stage::Over) {
            call.handle_piece(id, last_piece(outcome), now);
            call.handle_end(id, None, now);
        }
        Poll::Ready(())
    }
}

fn piece(item: &OutputItem) -> Piece<'_> {
    match item {
        OutputItem::Text(text) => Piece::Text(text),
        OutputItem::Reasoning(text) => Piece::Reasoning(text),
        OutputItem::Usage(usage) => Piece::Usage(*usage),
        OutputItem::Cost(dollars) => Piece::Cost(*dollars),
    }
}

fn last_piece(outcome: Outcome) -> Piece<'static> {
    use ErrorKind::*;
    let finish = |word, kind, cause| Piece::Finish {
        word,
        failure: Some(Failure::new(kind, cause)),
    };
    match outcome {
        Ok(Ending::Complete) => Piece::Finish {
            word: "stop",
            failure: None,
        },
        Ok(Ending::TokenLimit) => finish(
            "length",
            TokenLimit,
            "the reply was cut off by the token limit",
        ),
        Ok(Ending::Refusal) => finish("refusal", Refusal, "the model declined to answer"),
        Ok(Ending::Blocked) => finish("content_filter", Blocked, "a filter stopped the reply"),
        Err(BackendFailure {
            kind,
            message,
            retry_after,
        }) => {
            // The other kinds are verdicts of our own, and would mislead the retries.
            let kind = match kind {
                MissingKey | BadKey | NoCredit | UnknownModel | ContextTooLong | BadRequest
                | Blocked | Refusal | ProviderRejected | RateLimited | Connection | TokenLimit => {
                    kind
                }
                _ => Unavailable,
            };
            let failure = Failure {
                reason: Some(message),
                retry_after,
                ..Failure::new(kind, "the back end failed")
            };
            Piece::Failed { failure, body: "" }
        }
    }
}
