//! Keeps a bounded number of pieces going, halves those that are too long, and hands over the rows in order.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::{BoxFuture, join_all};
use futures_util::{FutureExt, Stream};
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;

use super::cut::{Piece, reach};
use super::doubt::Doubt;
use super::findings::{Finding, Located, PieceReport, Progress};
use super::merge::Merger;
use super::request::{Answer, Request, unreadable_reply};
use super::size::{LONGEST_UNHALVED, Size};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::jobs::pacing::governor::Governor;
use crate::jobs::pacing::policy::Policy;

/// If this many of the smallest pieces are too long before any piece is read, the text is not the cause.
const MOST_UNHALVABLE_PIECES: usize = 8;

/// How many halves of halves are looked for in a store.
const MOST_HALVINGS: usize = 12;

/// What a run is to do.
pub(super) struct Work<'a, Row> {
    pub text: Cow<'a, str>,
    pub request: Request<Row>,
    pub observers: Vec<Box<dyn FnMut(Progress) + Send + 'a>>,
}

/// A stretch of the text that has not been merged yet. The stretches follow each other without a gap.
enum Stretch<Row> {
    /// It has not been cut into pieces yet. If it was too long as one piece, `half` is the most
    /// bytes that each of its pieces may have.
    Uncut {
        end: usize,
        half: Option<usize>,
    },
    Sent {
        end: usize,
    },
    Blank {
        end: usize,
    },
    Failed {
        end: usize,
        error: Error,
    },
    Read(Piece, Box<Answer<Row>>),
}

/// What a call is for.
enum Task {
    /// Its call gives no answer if the piece is to be halved without being sent.
    Piece(Piece),
    /// A key of [`DocumentRun::doubts`].
    Doubt(usize),
}

/// The rows of a document, in its order: a `futures::Stream` of `Result<Located<Row>, Error>`.
///
/// A part that could not be read, or a row that stayed faulty, gives an error in its place, and the stream goes
/// on. [`Error::span`] says where it is. The calls are tasks of their own, so a slow reader does not stall them.
/// Dropping the stream cancels them.
#[must_use = "nothing is sent until the stream is polled"]
pub struct DocumentRun<'a, Row> {
    work: Work<'a, Row>,
    concurrency: usize,
    governor: Governor,
    size: Size,
    /// With a store, every run has to cut at the same places, or it would miss what an earlier one paid for. So
    /// pieces are cut to this size whatever has been learnt, and those that are known to be too long are halved.
    fixed_size: Option<usize>,
    overlap: usize,
    /// The stretches by their first bytes.
    stretches: BTreeMap<usize, Stretch<Row>>,
    calls: JoinSet<(Task, std::thread::Result<Option<Answer<Row>>>)>,
    /// The borders that are being read again, by the number of their task.
    doubts: BTreeMap<usize, Doubt>,
    doubts_raised: usize,
    merger: Merger<Row>,
    done_bytes: usize,
    unhalvable_pieces: usize,
    /// `None` unless the caller wants them, because they grow with the text.
    pub(super) reports: Option<Vec<PieceReport>>,
}

impl<'a, Row: DeserializeOwned + Send + 'static> DocumentRun<'a, Row> {
    pub(super) fn new(
        work: Work<'a, Row>,
        policy: Policy,
        piece_size: usize,
        overlap: usize,
    ) -> Self {
        let whole = (!work.text.is_empty()).then(|| {
            (
                0,
                Stretch::Uncut {
                    end: work.text.len(),
                    half: None,
                },
            )
        });
        Self {
            // No margin is wider than the text, which keeps sums of offsets from overflowing.
            overlap: overlap.min(work.text.len()),
            fixed_size: work
                .request
                .client
                .settings
                .store
                .is_some()
                .then_some(piece_size),
            work,
            concurrency: policy.concurrency,
            governor: Governor::new(policy),
            size: Size::new(piece_size),
            stretches: whole.into_iter().collect(),
            calls: JoinSet::new(),
            doubts: BTreeMap::new(),
            doubts_raised: 0,
            merger: Merger::new(),
            done_bytes: 0,
            unhalvable_pieces: 0,
            reports: None,
        }
    }

    /// How far the run has got, with its counts and costs so far.
    pub fn progress(&self) -> Progress {
        let (total_bytes, totals) = (self.work.text.len(), self.governor.totals());
        Progress {
            done_bytes: self.done_bytes,
            total_bytes,
            piece_size: self.size.bytes,
            totals,
        }
    }

    pub(super) fn poll_finding(&mut self, context: &mut Context<'_>) -> Poll<Option<Finding<Row>>> {
        loop {
            if let Some(finding) = self.merger.ready.pop_front() {
                return Poll::Ready(Some(finding));
            }
            let spare = self.governor.spare_calls(context);
            while let Some((uncut, half)) = self.next_to_send(spare) {
                self.send(uncut, half);
            }
            // Pieces end in any order, but are merged only from the front, so that rows come out in
            // order.
            if self.merge_first() {
                continue;
            }
            match ready!(self.calls.poll_join_next(context)) {
                Some(Ok((task, Ok(Some(answer))))) => self.receive(task, answer),
                Some(Ok((Task::Piece(piece), Ok(None)))) => self.halve(&piece, length(&piece) / 2),
                Some(Ok((task, Err(panic)))) => {
                    // A caller that catches the panic can go on with the other pieces.
                    let error = Error::new(ErrorKind::GaveUp, "the call panicked");
                    self.receive(task, Answer::failure(error));
                    resume_unwind(panic)
                }
                Some(Ok((Task::Doubt(_), Ok(None))) | Err(_)) => {}
                None => {
                    // A call is lost only when its runtime shuts down. Its text must not pass as read.
                    let error =
                        Error::new(ErrorKind::Connection, "the async runtime was shut down");
                    if let Some(&number) = self.doubts.keys().next() {
                        self.receive(Task::Doubt(number), Answer::failure(error));
                    } else if let Some((&start, &Stretch::Sent { end })) =
                        self.stretches.first_key_value()
                    {
                        self.fail(start..end, error);
                    } else {
                        return Poll::Ready(None);
                    }
                }
            }
        }
    }

    fn next_to_send(&self, spare: usize) -> Option<(Range<usize>, Option<usize>)> {
        if self.calls.len() >= self.concurrency.saturating_add(spare) {
            return None;
        }
        // One slow piece must not let finished ones pile up behind it without limit.
        let most_ahead = self.concurrency.saturating_mul(4).saturating_add(spare);
        self.stretches
            .iter()
            .enumerate()
            .find_map(|(ahead, (&start, stretch))| match *stretch {
                // The parts of a halved piece never wait for room, because what fills it is waiting for them.
                Stretch::Uncut { end, half } if half.is_some() || ahead < most_ahead => {
                    Some((start..end, half))
                }
                _ => None,
            })
    }

    fn send(&mut self, uncut: Range<usize>, half: Option<usize>) {
        // After a spend cap or a bad key, all the rest becomes one unread part.
        if let Some(error) = self.governor.stop_error() {
            return self.fail(uncut, error);
        }
        let size = self
            .fixed_size
            .unwrap_or(self.size.bytes)
            .min(half.unwrap_or(usize::MAX));
        let (text, piece) = (&*self.work.text, self.first_piece(uncut.clone(), size));
        let end = piece.core.end;
        if end < uncut.end {
            self.stretches.insert(
                end,
                Stretch::Uncut {
                    end: uncut.end,
                    half,
                },
            );
        }
        if piece.is_blank(text) {
            return self.finish(piece.core, Stretch::Blank { end });
        }
        self.stretches.insert(uncut.start, Stretch::Sent { end });
        let call = self.work.request.send(text, &piece, &self.governor);
        let is_halved = self.is_halved_unsent(&piece);
        let call = async move {
            if is_halved.await {
                None
            } else {
                Some(call.await)
            }
        };
        self.spawn(Task::Piece(piece), call);
    }

    fn read_again(&mut self, doubt: Doubt) {
        let call = self
            .work
            .request
            .send(&self.work.text, &doubt.piece, &self.governor);
        self.doubts_raised += 1;
        self.doubts.insert(self.doubts_raised, doubt);
        self.spawn(Task::Doubt(self.doubts_raised), call.map(Some));
    }

    fn spawn(
        &mut self,
        task: Task,
        call: impl Future<Output = Option<Answer<Row>>> + Send + 'static,
    ) {
        let outcome = AssertUnwindSafe(call).catch_unwind();
        self.calls.spawn(outcome.map(|answer| (task, answer)));
    }

    fn first_piece(&self, uncut: Range<usize>, size: usize) -> Piece {
        Piece::first_of(&self.work.text, uncut, size, self.overlap.min(size / 2))
    }

    /// Whether `piece` is not in the store, and is too long by what this run or an earlier one has found.
    fn is_halved_unsent(&self, piece: &Piece) -> BoxFuture<'static, bool> {
        let Some(fixed_size) = self.fixed_size.filter(|_| length(piece) > LONGEST_UNHALVED) else {
            return std::future::ready(false).boxed();
        };
        let is_too_long = self.size.bytes < fixed_size && piece.core.len() > self.size.bytes;
        let first_half = |whole: &Piece| {
            (length(whole) > LONGEST_UNHALVED)
                .then(|| self.first_piece(whole.core.clone(), length(whole) / 2))
        };
        let is_stored = |piece: &Piece| self.work.request.is_stored(&self.work.text, piece);
        // Failures are not stored, so an earlier halving shows only in an entry for the first half, or for its own.
        let halves = std::iter::successors(first_half(piece), first_half).take(MOST_HALVINGS);
        let (whole, halves) = (
            is_stored(piece),
            join_all(halves.map(|half| is_stored(&half))),
        );
        async move { !whole.await && (is_too_long || halves.await.contains(&true)) }.boxed()
    }

    fn halve(&mut self, piece: &Piece, half: usize) {
        self.stretches.insert(
            piece.core.start,
            Stretch::Uncut {
                end: piece.core.end,
                half: Some(half),
            },
        );
        self.tell_observers();
    }

    fn receive(&mut self, task: Task, mut answer: Answer<Row>) {
        let report = std::mem::take(&mut answer.report);
        let span = match task {
            Task::Piece(piece) => {
                let window = piece.window.clone();
                self.receive_piece(piece, answer);
                window
            }
            Task::Doubt(number) => {
                let Some(doubt) = self.doubts.remove(&number) else {
                    return;
                };
                self.governor.finish(answer.error.as_ref());
                for further in self.merger.settle(&doubt, answer, &self.work.text) {
                    self.read_again(further);
                }
                self.tell_observers();
                doubt.piece.window
            }
        };
        if let Some(reports) = &mut self.reports {
            reports.push(PieceReport { span, report });
        }
    }

    fn receive_piece(&mut self, piece: Piece, mut answer: Answer<Row>) {
        if answer.is_too_long() && length(&piece) > LONGEST_UNHALVED {
            // The run learns the size in any case. But with a store, the parts depend only on the
            // piece, so that a later run cuts at the same places.
            let learnt = self.size.shrink(length(&piece));
            return self.halve(
                &piece,
                if self.fixed_size.is_some() {
                    length(&piece) / 2
                } else {
                    learnt
                },
            );
        }
        self.governor.finish(answer.error.as_ref());
        if answer.replies.is_some() {
            self.size.note_read();
        } else if answer.is_too_long() {
            answer.error = answer.error.map(|error| self.note_unhalvable(error));
        }
        self.finish(piece.core.clone(), Stretch::Read(piece, Box::new(answer)));
    }

    /// Explains the error of a piece that is too long and cannot be halved. It stops the run if
    /// that keeps happening and no piece has been read.
    fn note_unhalvable(&mut self, error: Error) -> Error {
        let error = error.in_context(&format!(
            "even a piece of at most {LONGEST_UNHALVED} bytes was too much for the model"
        ));
        self.unhalvable_pieces += 1;
        if self.unhalvable_pieces >= MOST_UNHALVABLE_PIECES && self.governor.totals().succeeded == 0
        {
            self.governor.stop(Error::new(
                error.kind(),
                format!("the run stopped, because {error}"),
            ));
        }
        error
    }

    fn fail(&mut self, span: Range<usize>, error: Error) {
        self.finish(
            span.clone(),
            Stretch::Failed {
                end: span.end,
                error,
            },
        );
    }

    fn finish(&mut self, span: Range<usize>, stretch: Stretch<Row>) {
        self.stretches.insert(span.start, stretch);
        self.done_bytes += span.len();
        self.tell_observers();
    }

    fn tell_observers(&mut self) {
        let progress = self.progress();
        self.work
            .observers
            .iter_mut()
            .for_each(|observe| observe(progress));
    }

    /// Merges the first stretch, and says whether it was ready for that.
    fn merge_first(&mut self) -> bool {
        // Rows pile up behind a border that is being read again, so the run stays near it.
        let most_waiting = self
            .size
            .bytes
            .saturating_mul(self.concurrency)
            .saturating_mul(4);
        if self.merger.is_waiting() || self.merger.bytes_waiting() > most_waiting {
            return false;
        }
        let Some((start, first)) = self.stretches.pop_first() else {
            return false;
        };
        let text = &*self.work.text;
        let mut doubts = Vec::new();
        let end = match first {
            Stretch::Uncut { .. } | Stretch::Sent { .. } => {
                self.stretches.insert(start, first);
                return false;
            }
            Stretch::Blank { end } => end,
            Stretch::Failed { end, error } => {
                self.merger.add_gap(start..end, error);
                end
            }
            Stretch::Read(piece, answer) => {
                let end = piece.core.end;
                match answer.replies {
                    Some(replies) => {
                        doubts = self.merger.add_rows(piece, replies, answer.error, text)
                    }
                    None => self
                        .merger
                        .add_gap(piece.core, answer.error.unwrap_or_else(unreadable_reply)),
                }
                end
            }
        };
        // The next piece's margin reaches back into this one, so rows there may still be paired.
        let frontier = if end == text.len() {
            end
        } else {
            end.saturating_sub(reach(self.overlap))
        };
        self.merger.release(frontier, text);
        doubts.into_iter().for_each(|doubt| self.read_again(doubt));
        true
    }
}

/// The length by which a piece is halved. A short last piece can be too long through its margins
/// alone, so those count too. They shrink together with the size.
fn length(piece: &Piece) -> usize {
    piece.core.len().max(piece.window.len() / 3)
}

/// Nothing in it is ever pinned.
impl<Row> Unpin for DocumentRun<'_, Row> {}

impl<Row: DeserializeOwned + Send + 'static> Stream for DocumentRun<'_, Row> {
    type Item = Result<Located<Row>, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Some(finding) = ready!(self.poll_finding(context)) {
            if let Some(result) = finding.into_result() {
                return Poll::Ready(Some(result));
            }
        }
        Poll::Ready(None)
    }
}

impl<Row> fmt::Debug for DocumentRun<'_, Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DocumentRun")
            .field("done_bytes", &self.done_bytes)
            .finish_non_exhaustive()
    }
}
