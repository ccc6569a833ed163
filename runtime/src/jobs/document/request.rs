//! The request for the rows of one piece.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use super::answer::{Entry, Replies};
use super::cut::Piece;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::report::Report;
use crate::client::handle::Client;
use crate::client::input::Input;
use crate::client::objection::Objection;
use crate::decode::DecodeOptions;
use crate::jobs::pacing::governor::Governor;
use crate::schema::OutputSchema;

const INSTRUCTIONS: &str = "The text is a part of a longer document. List every row that it holds, in the order of \
                            the text, and list a row again each time that it occurs. An empty list is a fair answer.";

pub(super) type Validator<Row> =
    Arc<dyn Fn(Row) -> BoxFuture<'static, Result<(), Objection>> + Send + Sync>;

/// How a list of rows is asked for.
pub(super) struct Request<Row> {
    pub client: Client,
    /// The schema of the whole list.
    pub list: OutputSchema,
    pub validators: Vec<Validator<Row>>,
}

/// What came of the call for a piece.
pub(super) struct Answer<Row> {
    pub report: Report,
    /// Why the call ended without a wholly valid list.
    pub error: Option<Error>,
    /// `None` if no reply was a whole list of rows.
    pub replies: Option<Replies<Row>>,
}

impl<Row: DeserializeOwned + Send + 'static> Request<Row> {
    /// The client and the input for a piece.
    fn question(&self, text: &str, piece: &Piece) -> (Client, Input) {
        let (mut client, shown) = (self.client.clone(), &text[piece.window.clone()]);
        let settings = client.settings_mut();
        settings.system = Some(match &settings.system {
            Some(own) => format!("{own}\n\n{INSTRUCTIONS}"),
            None => INSTRUCTIONS.to_owned(),
        });
        settings.decoding = DecodeOptions {
            source_offset: piece.window.start,
            ..settings.decoding.clone()
        }
        .source(shown);
        // The model sees plain line ends. Its values are looked for in the caller's own bytes.
        (client, Input::from(shown.replace("\r\n", "\n")))
    }

    pub fn is_stored(&self, text: &str, piece: &Piece) -> BoxFuture<'static, bool> {
        let (client, input) = self.question(text, piece);
        client.has_stored(self.list.clone(), input).boxed()
    }

    pub fn send(
        &self,
        text: &str,
        piece: &Piece,
        governor: &Governor,
    ) -> BoxFuture<'static, Answer<Row>> {
        let (client, input) = self.question(text, piece);
        let decoding = client.settings.decoding.clone();
        let fragment_end = piece.fragment_end(text);
        let (list, validators) = (self.list.clone(), self.validators.clone());
        let call = governor.call({
            let (list, validators) = (list.clone(), validators.clone());
            move || {
                let mut request = client.request::<Vec<Row>>(list.clone(), input.clone());
                for validator in validators.clone() {
                    request = request.validate(move |rows| check_each(rows, validator.clone()));
                }
                request
            }
        });
        async move {
            let (report, error) = match call.await {
                Ok(extracted) => (extracted.report, None),
                Err(error) => (error.report().clone(), Some(error)),
            };
            let mut replies = Replies::of(&report, &list, &decoding);
            replies
                .as_mut()
                .and_then(|replies| replies.skip_fragment(&report, &list, &decoding, fragment_end));
            if let (Some(replies), Some(_)) = (&mut replies, &error) {
                replies.validate(&validators).await;
            }
            // If the call failed and no row shows why, then none of them can be trusted.
            let replies = replies
                .filter(|replies| error.is_none() || replies.last.iter().any(Entry::is_faulty));
            Answer {
                report,
                error,
                replies,
            }
        }
        .boxed()
    }
}

/// The error for a call that succeeded, and whose reply still could not be split into rows.
pub(super) fn unreadable_reply() -> Error {
    Error::new(ErrorKind::Garbled, "the reply could not be read as rows")
}

impl<Row> Answer<Row> {
    /// The answer of a call that did not get as far as a report.
    pub fn failure(error: Error) -> Self {
        Self {
            report: Report::default(),
            error: Some(error),
            replies: None,
        }
    }

    pub fn is_too_long(&self) -> bool {
        use ErrorKind::*;
        self.error.as_ref().is_some_and(|error| {
            matches!(error.kind(), ContextTooLong | TokenLimit | ReplyTooLarge)
        })
    }
}

/// Checks every row, so that one follow-up can name all that are wrong.
async fn check_each<Row>(rows: Vec<Row>, validator: Validator<Row>) -> Result<(), Objection> {
    let (mut messages, mut is_final) = (Vec::new(), false);
    for (index, row) in rows.into_iter().enumerate() {
        if let Err(objection) = validator(row).await {
            messages.push(format!("`[{index}]`: {}", objection.message));
            is_final |= objection.is_final;
        }
    }
    if messages.is_empty() {
        Ok(())
    } else {
        Err(Objection {
            message: messages.join("; "),
            is_final,
        })
    }
}
