//! The options for reading a document, and the ways to end them.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryStreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::findings::{Finding, Progress, Reading};
use super::request::Request;
use super::run::{DocumentRun, Work};
use crate::call::error::Error;
use crate::client::handle::Client;
use crate::client::objection::Objection;
use crate::client::options::request_options;
use crate::client::settings::Settings;
use crate::decode::UntypedDecoder;
use crate::jobs::pacing::options::{Pace, pace_options};
use crate::schema::{OutputSchema, StructuredOutput, Totals};

const USUAL_PIECE_SIZE: usize = 8_000;
const USUAL_OVERLAP: usize = 500;
const SMALLEST_PIECE_SIZE: usize = 32;
const NO_PLACE: &str = "`extract_all` tells rows apart by their places in the text, and this row type has none\n\
                        help: make a field `verbatim` if it is copied from the text, or else `Cited`";

/// A request for every row in a text of any length. Await it for all the rows, or an error.
///
/// An [`example`](Self::example) takes a list of rows as its answer.
///
/// ```no_run
/// #[strictly::structured_output]
/// #[derive(serde::Deserialize)]
/// struct Payment {
///     /// Who is paid.
///     #[strictly(verbatim)]
///     payee: String,
/// }
///
/// # async fn run(client: strictly::Client, contract: &str) -> Result<(), strictly::Error> {
/// for payment in client.extract_all::<Payment>(contract).spend_cap(2.0).await? {
///     println!("{:?}", payment.payee);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "nothing is sent until the request is awaited or streamed"]
pub struct ExtractAll<'a, Row> {
    work: Work<'a, Row>,
    pace: Pace,
    piece_size: usize,
    overlap: Option<usize>,
}

impl Client {
    /// Asks for every `Row` in `text`, which is read in overlapping pieces. A blank text has no rows.
    ///
    /// `Row` needs a `verbatim` or [`Cited`](crate::Cited) field, or the call does not compile.
    ///
    /// ```compile_fail,E0080
    /// let client = strictly::Client::new("author/model").unwrap();
    /// let _ = client.extract_all::<String>("A plain string has no place in the text.");
    /// ```
    pub fn extract_all<'a, Row: StructuredOutput + Send + 'static>(
        &self,
        text: impl Into<Cow<'a, str>>,
    ) -> ExtractAll<'a, Row> {
        // What lies behind a recursive type is only known at run time, and is checked then.
        const {
            assert!(
                Row::SHAPE
                    .totals
                    .has(Totals::HAS_VERBATIM | Totals::HAS_DEFERRED),
                "{}",
                NO_PLACE
            )
        };
        ExtractAll::new(self.clone(), OutputSchema::of::<Vec<Row>>(), text.into())
    }

    /// Like [`Self::extract_all`], for a schema that is known only at run time. `row` is the schema of one row,
    /// and needs a field that is `verbatim` or `cited`.
    pub fn extract_all_with<'a>(
        &self,
        row: &OutputSchema,
        text: impl Into<Cow<'a, str>>,
    ) -> ExtractAll<'a, Value> {
        let mut client = self.clone();
        let list = row.list().unwrap_or_else(|| {
            client
                .settings_mut()
                .refuse("a list of these rows is too deep or too large for the schema's targets");
            row.clone()
        });
        ExtractAll::new(client, list, text.into())
    }
}

impl<'a, Row: DeserializeOwned + Send + 'static> ExtractAll<'a, Row> {
    /// `list` is the schema of a list of rows.
    fn new(mut client: Client, list: OutputSchema, text: Cow<'a, str>) -> Self {
        // A source on the client is for its other calls. One that is set later is refused by `run`.
        client.settings_mut().decoding.source = None;
        let request = Request {
            client,
            list,
            validators: Vec::new(),
        };
        let work = Work {
            text,
            request,
            observers: Vec::new(),
        };
        Self {
            work,
            pace: Pace::default(),
            piece_size: USUAL_PIECE_SIZE,
            overlap: None,
        }
    }

    /// The most bytes of a piece, without its overlap: 8,000 by default, and at least 32. A piece that is too
    /// long for the model is halved, and later ones are cut smaller.
    pub fn piece_size(self, bytes: usize) -> Self {
        Self {
            piece_size: bytes,
            ..self
        }
    }

    /// How many bytes the model also sees on either side of a piece: 500 by default, or a quarter of a small
    /// piece, and at most half of one. A row of up to twice this length is seen whole, wherever a cut falls.
    /// Where a cut may have gone through a longer row, the text around that row is read again, which costs a request.
    pub fn overlap(self, bytes: usize) -> Self {
        Self {
            overlap: Some(bytes),
            ..self
        }
    }

    /// Calls `observe` each time that a piece ends, such as to move a progress bar.
    pub fn on_progress(mut self, observe: impl FnMut(Progress) + Send + 'a) -> Self {
        self.work.observers.push(Box::new(observe));
        self
    }

    /// Like [`Extract::validate`](crate::Extract::validate), for each row. It may see a row several times.
    pub fn validate<F>(mut self, check: impl Fn(Row) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Objection>> + Send + 'static,
    {
        self.work
            .request
            .validators
            .push(Arc::new(move |row| check(row).boxed()));
        self
    }

    pace_options!();
    request_options!();

    /// Gives the rows with their spans as a stream, in the document's order. A part that cannot be
    /// read, or a row that stays faulty, is an error in its place, and the stream goes on.
    pub fn run(mut self) -> DocumentRun<'a, Row> {
        let overlap = self
            .overlap
            .unwrap_or(USUAL_OVERLAP.min(self.piece_size / 4));
        if !UntypedDecoder::needs_source(&self.work.request.list.handle) {
            self.settings_mut().refuse(NO_PLACE);
        } else if self.settings_mut().decoding.source.is_some() {
            self.settings_mut().refuse(
                "the source of `extract_all` is its text, so `decode_options` may not name another",
            );
        } else if self.piece_size < SMALLEST_PIECE_SIZE {
            self.settings_mut().refuse(format!(
                "`piece_size` must be at least {SMALLEST_PIECE_SIZE} bytes"
            ));
        } else if overlap > self.piece_size / 2 {
            self.settings_mut()
                .refuse("`overlap` must be at most half of `piece_size`");
        }
        let policy = self.pace.policy(&self.work.request.client);
        DocumentRun::new(
            self.work,
            policy,
            self.piece_size.max(SMALLEST_PIECE_SIZE),
            overlap,
        )
    }

    /// Gives all the rows with their spans, the rows that the model withdrew, and the reports and totals.
    ///
    /// # Errors
    ///
    /// At the first part that could not be read or row that stayed faulty. [`Error::span`] gives its bytes.
    pub async fn with_report(self) -> Result<Reading<Row>, Error> {
        self.read(Err).await
    }

    /// Goes on past every failure. It gives the valid rows together with the rejected ones and the parts
    /// that could not be read, so check [`Reading::is_complete`].
    pub async fn with_failures(self) -> Reading<Row> {
        let Ok(reading) = self.read(|_| Ok::<(), std::convert::Infallible>(())).await;
        reading
    }

    /// Gathers the findings, until `on_failure` makes an error of one.
    async fn read<E>(self, on_failure: fn(Error) -> Result<(), E>) -> Result<Reading<Row>, E> {
        let mut run = self.run();
        run.reports = Some(Vec::new());
        let (mut rows, mut rejected, mut unread) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(finding) = std::future::poll_fn(|context| run.poll_finding(context)).await {
            match finding {
                Finding::Row(row) => rows.push(row),
                Finding::Rejected(row, error) => {
                    error.map_or(Ok(()), on_failure)?;
                    rejected.push(row);
                }
                Finding::Unread(part) => {
                    on_failure(part.error.clone())?;
                    unread.push(part);
                }
            }
        }
        Ok(Reading {
            rows,
            rejected,
            unread,
            totals: run.progress().totals,
            reports: run.reports.unwrap_or_default(),
        })
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.work.request.client.settings_mut()
    }
}

impl<'a, Row: DeserializeOwned + Send + 'static> IntoFuture for ExtractAll<'a, Row> {
    type Output = Result<Vec<Row>, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.run().map_ok(|row| row.value).try_collect().boxed()
    }
}

impl<Row> fmt::Debug for ExtractAll<'_, Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractAll")
            .field("client", &self.work.request.client)
            .field("bytes", &self.work.text.len())
            .field("piece_size", &self.piece_size)
            .finish_non_exhaustive()
    }
}
