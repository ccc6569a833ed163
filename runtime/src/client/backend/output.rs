//! What a back end answers.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::call::kind::ErrorKind;
use crate::call::report::Usage;

/// How much may wait to be read. Only a back end that writes without end and never yields gets this far.
const MOST_UNREAD_BYTES: usize = 512 << 20;

/// Takes one attempt's output. It can be cloned and sent to another thread, and never blocks.
#[derive(Clone, Debug)]
pub struct Output {
    sender: UnboundedSender<OutputItem>,
    unread: Arc<AtomicUsize>,
}

pub(super) enum OutputItem {
    Text(String),
    Reasoning(String),
    Usage(Usage),
    Cost(f64),
}

/// The other end of an [`Output`].
pub(super) struct Inbox {
    pub receiver: UnboundedReceiver<OutputItem>,
    unread: Arc<AtomicUsize>,
}

impl Output {
    pub(super) fn channel() -> (Self, Inbox) {
        let (sender, receiver) = unbounded_channel();
        let unread = Arc::<AtomicUsize>::default();
        (
            Self {
                sender,
                unread: unread.clone(),
            },
            Inbox { receiver, unread },
        )
    }

    /// Adds to the answer.
    pub fn text(&self, text: impl Into<String>) {
        self.send(OutputItem::Text(text.into()));
    }

    /// Adds to the model's reasoning, which a stream shows and which is never taken as the answer.
    pub fn reasoning(&self, text: impl Into<String>) {
        self.send(OutputItem::Reasoning(text.into()));
    }

    /// Says how many tokens the attempt has used in all.
    pub fn usage(&self, usage: Usage) {
        self.send(OutputItem::Usage(usage));
    }

    /// Says how many US dollars the attempt has cost in all. The cost stays unknown without this,
    /// or if `dollars` is negative or not finite.
    pub fn cost(&self, dollars: f64) {
        if dollars.is_finite() && dollars >= 0.0 {
            self.send(OutputItem::Cost(dollars));
        }
    }

    /// Whether the attempt is over, so that an engine on another thread can stop.
    pub fn is_closed(&self) -> bool {
        self.sender.is_closed() || self.unread.load(Ordering::Relaxed) > MOST_UNREAD_BYTES
    }

    fn send(&self, item: OutputItem) {
        // What is refused is still counted, so that the reader learns that something is missing.
        if self.unread.fetch_add(item.size(), Ordering::Relaxed) + item.size() <= MOST_UNREAD_BYTES
        {
            // Nobody is listening once the attempt is over.
            let _ = self.sender.send(item);
        } else {
            // This stays over the limit however much is read, and further additions cannot wrap it.
            self.unread.store(usize::MAX / 2, Ordering::Relaxed);
        }
    }
}

impl OutputItem {
    /// The memory that it takes while it waits. Even an empty text takes some, so no flood is free.
    fn size(&self) -> usize {
        size_of::<Self>()
            + if let Self::Text(text) | Self::Reasoning(text) = self {
                text.len()
            } else {
                0
            }
    }
}

impl Inbox {
    pub fn note_read(&self, item: &OutputItem) {
        self.unread.fetch_sub(item.size(), Ordering::Relaxed);
    }

    pub fn has_overflowed(&self) -> bool {
        self.unread.load(Ordering::Relaxed) > MOST_UNREAD_BYTES
    }
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It finished its answer.
    Complete,
    /// It reached the token cap or the end of its context. The reply fails even if its JSON is whole.
    TokenLimit,
    /// It declined to answer.
    Refusal,
    /// A filter stopped it.
    Blocked,
}

/// Why a back end could not answer. Its kind decides whether the client waits, tries again or gives up.
#[derive(Clone)]
pub struct Failure {
    pub(super) kind: ErrorKind,
    pub(super) message: String,
    pub(super) retry_after: Option<Duration>,
}

impl Failure {
    /// Makes a failure of a kind that a server can cause, such as `RateLimited`, `Unavailable`,
    /// `ContextTooLong` or `BadKey`. Any other kind counts as `Unavailable`. The call's error shows
    /// `message`, without what that quotes of the prompt.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            retry_after: None,
        }
    }

    /// Asks the client to wait this long before it tries again.
    #[must_use]
    pub fn retry_after(self, wait: Duration) -> Self {
        Self {
            retry_after: Some(wait),
            ..self
        }
    }
}

/// Lets `?` pass on any error, as `Unavailable`, which is tried again after a pause.
impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(ErrorKind::Unavailable, error)
    }
}

/// Leaves out the message, which may quote the prompt.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure")
            .field("kind", &self.kind)
            .finish_non_exhaustive()
    }
}
