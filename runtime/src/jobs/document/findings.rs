//! What the reading of a document gives. Every range counts the bytes of the whole document.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::call::error::Error;
use crate::call::report::Report;
use crate::decode::{SourceSpan, Violation};
use crate::jobs::pacing::totals::Totals;

/// A valid row, with its places in the document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Located<Row> {
    /// The row.
    pub value: Row,
    /// The place of each `verbatim` value and each quote, by its path within the row, such as `payee`.
    /// It is empty if all of those are null.
    pub spans: Vec<SourceSpan>,
}

/// A row that the model wrote and that was not accepted.
///
/// `Debug` shows none of its values. Serialising it gives everything.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct RejectedRow {
    /// The row as the model wrote it.
    pub json: String,
    /// What was wrong with it. The paths are those in its piece's reply, such as `[3].payee`.
    pub violations: Vec<Violation>,
    /// Whether the model took the row back when it was asked again. If not, the row stayed faulty.
    pub is_withdrawn: bool,
    /// The bytes that the row is about, as far as its valid values or its neighbours show.
    pub span: Range<usize>,
}

/// A part of the document whose rows are not known.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unread {
    /// Its bytes.
    pub span: Range<usize>,
    /// Why it could not be read.
    pub error: Error,
}

/// The record of the call for one piece.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PieceReport {
    /// The bytes that the model was shown, with the overlap.
    pub span: Range<usize>,
    /// The call's attempts.
    pub report: Report,
}

/// All that was found in a document, and all that was not. Rows and spans are in the document's order.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Reading<Row> {
    /// The valid rows.
    pub rows: Vec<Located<Row>>,
    /// The rows that stayed faulty or were withdrawn.
    pub rejected: Vec<RejectedRow>,
    /// The parts that could not be read.
    pub unread: Vec<Unread>,
    /// The record of each call, in the order in which the calls ended. It includes the pieces that
    /// were too long, and the borders that were read again.
    pub reports: Vec<PieceReport>,
    /// The requests, tokens and cost of the whole run.
    pub totals: Totals,
}

impl<Row> Reading<Row> {
    /// Whether all of the text was read, and no row stayed faulty.
    pub fn is_complete(&self) -> bool {
        self.unread.is_empty() && self.rejected.iter().all(|row| row.is_withdrawn)
    }
}

/// How far the reading of a document has got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes that have been read or given up on. It never falls, and ends at `total_bytes`.
    pub done_bytes: usize,
    /// The length of the document.
    pub total_bytes: usize,
    /// The most bytes of the next piece. It is below what was set if pieces were too long for the model.
    pub piece_size: usize,
    /// The requests, tokens and cost so far. Its inputs are the pieces that were not halved, and the
    /// borders that were read again.
    pub totals: Totals,
}

pub(super) enum Finding<Row> {
    Row(Located<Row>),
    /// The error is there if the row stayed faulty.
    Rejected(RejectedRow, Option<Error>),
    Unread(Unread),
}

impl<Row> Finding<Row> {
    /// What it means to a caller who wants every row. A withdrawal is a fair answer, and so means nothing.
    pub fn into_result(self) -> Option<Result<Located<Row>, Error>> {
        match self {
            Self::Row(row) => Some(Ok(row)),
            Self::Rejected(_, error) => error.map(Err),
            Self::Unread(unread) => Some(Err(unread.error)),
        }
    }
}

impl fmt::Debug for RejectedRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RejectedRow")
            .field("is_withdrawn", &self.is_withdrawn)
            .field("span", &self.span)
            .finish_non_exhaustive()
    }
}
