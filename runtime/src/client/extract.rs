//! One request, before it is sent.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::conversation::EarlierTurn;
use super::driver::Update;
use super::handle::Client;
use super::input::Input;
use super::objection::Objection;
use super::options::request_options;
use super::pacer::Pacer;
use super::question::Question;
use super::session::Session;
use super::settings::Settings;
use crate::call::error::Error;
use crate::call::report::{Extracted, Report};
use crate::decode::Cursor;
use crate::schema::{OutputSchema, StructuredOutput};

/// A request for a `T`. Await it for the value, or stream it.
///
/// `'a` is how long its [validators](Self::validate) borrow.
#[must_use = "nothing is sent until the request is awaited or streamed"]
pub struct Extract<'a, T> {
    pub(super) question: Question<'a>,
    output: PhantomData<fn() -> T>,
}

impl Client {
    /// Asks for a `T` from `input`. Nothing is sent until the request is awaited or streamed.
    pub fn extract<'a, T: StructuredOutput>(&self, input: impl Into<Input>) -> Extract<'a, T> {
        self.request(OutputSchema::of::<T>(), input.into())
    }

    /// Like [`Self::extract`], for a schema that is known only at run time.
    pub fn extract_with<'a>(
        &self,
        schema: &OutputSchema,
        input: impl Into<Input>,
    ) -> Extract<'a, Value> {
        self.request(schema.clone(), input.into())
    }

    /// `output` is the schema of `T`, or else `T` is `Value`.
    pub(crate) fn request<'a, T: DeserializeOwned>(
        &self,
        output: OutputSchema,
        input: Input,
    ) -> Extract<'a, T> {
        // The session does not know `T`, so this function stands in for it.
        let builds = |value: Cursor<'_>| value.build::<T>().map(drop);
        let question = Question {
            builds,
            client: self.clone(),
            input,
            output,
            validators: Vec::new(),
            pacer: None,
        };
        Extract {
            question,
            output: PhantomData,
        }
    }
}

impl<'a, T: DeserializeOwned> Extract<'a, T> {
    pub(crate) fn paced_by(mut self, pacer: Arc<dyn Pacer>) -> Self {
        self.question.pacer = Some(pacer);
        self
    }

    /// Adds a check that runs once a reply meets the schema. It gets a copy of the value, and may
    /// borrow anything, such as the source.
    ///
    /// ```no_run
    /// # async fn run(client: strictly::Client, source: &str) -> Result<(), strictly::Error> {
    /// use strictly::Objection;
    ///
    /// let quotation = client
    ///     .extract::<String>(source)
    ///     .validate(|quotation| async move {
    ///         if source.contains(&quotation) { Ok(()) } else { Err(Objection::ask_again("that is not in the text")) }
    ///     })
    ///     .await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn validate<F>(mut self, check: impl Fn(T) -> F + Send + Sync + 'a) -> Self
    where
        F: Future<Output = Result<(), Objection>> + Send + 'a,
    {
        self.question
            .validators
            .push(Box::new(move |value| match value.build() {
                Ok(value) => check(value).boxed(),
                // Building the real value fails in the same way, and is reported then.
                Err(_) => std::future::ready(Ok(())).boxed(),
            }));
        self
    }

    /// The text in which `verbatim` values and the quotes of [`Cited`](crate::Cited) values must be. It is not
    /// sent. By default it is the input's text, and an input with attachments has no default.
    pub fn source(mut self, text: impl AsRef<str>) -> Self {
        self.question.input = self.question.input.with_source(text);
        self
    }

    /// Makes this request a follow-up to an earlier call, which had `input` and gave `report`. The model is shown
    /// that input, and its answer as it wrote it. For a longer conversation, use this once for each earlier call.
    ///
    /// Values from the source are looked for in the first such input, unless you give a [source](Self::source).
    ///
    /// ```no_run
    /// # async fn run(client: strictly::Client, ledger: &str) -> Result<(), strictly::Error> {
    /// let all = client.extract::<Vec<String>>(ledger).system("List the invoices.").with_report().await?;
    /// let overdue = client.extract::<Vec<String>>("Now only the overdue ones.").after(ledger, &all.report).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn after(mut self, input: impl Into<Input>, report: &Report) -> Self {
        let settings = self.settings_mut();
        match report.answer() {
            Some(answer) => settings
                .earlier_turns
                .push(EarlierTurn::Answered(input.into(), answer.to_owned())),
            None => settings.refuse("`after` needs the report of a call that gave a value"),
        }
        self
    }

    request_options!();

    /// Sends the request, and gives the value together with the record of every attempt.
    ///
    /// # Errors
    ///
    /// Fails if an option or the input is wrong, or if no attempt gave a valid value. The error has
    /// the record too.
    pub fn with_report(
        self,
    ) -> impl Future<Output = Result<Extracted<T>, Error>> + Send + use<'a, T> {
        let mut session = Session::new(self.question, false);
        async move {
            loop {
                if let Update::Candidate = session.next().await?
                    && let Some(extracted) = session.take_candidate()
                {
                    return Ok(extracted);
                }
            }
        }
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.question.client.settings_mut()
    }
}

impl<'a, T: DeserializeOwned + 'a> IntoFuture for Extract<'a, T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.with_report()
            .map(|result| result.map(|extracted| extracted.value))
            .boxed()
    }
}

impl<T> fmt::Debug for Extract<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extract")
            .field("client", &self.question.client)
            .field("input", &self.question.input)
            .finish_non_exhaustive()
    }
}
