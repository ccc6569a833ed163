//! One request, before it is sent.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::call::{Call, Order, Step};
use super::classify::Failure;
use super::prepared::Output;
use super::{Client, Error, ErrorKind, Extracted, Input, Settings, Supervisor, request_options};
use crate::decode::Cursor;
use crate::{DecodeError, StructuredOutput, Violation};

/// A request for a `T`. Await it for the value, or stream it.
///
/// `'a` is how long its [validators](Self::validate) borrow.
#[must_use = "nothing is sent until the request is awaited or streamed"]
pub struct Extract<'a, T> {
    pub(super) order: Order<'a>,
    output: PhantomData<fn() -> T>,
}

/// What a [validator](Extract::validate) has against a value. The model gets its words as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    message: String,
    is_final: bool,
}

impl Objection {
    /// Shows the model `message`, and asks it again.
    pub fn ask_again(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_final: false }
    }

    /// Ends the call with [`ErrorKind::GaveUp`].
    pub fn give_up(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_final: true }
    }
}

type Check<'a> = BoxFuture<'a, Result<(), Objection>>;
pub(super) type Validator<'a> = Box<dyn Fn(Cursor<'_>) -> Check<'a> + Send + Sync + 'a>;

/// Runs every check, so that one follow-up can name all that is wrong.
pub(super) async fn judge(checks: Vec<Check<'_>>) -> Result<(), Failure> {
    let mut violations = Vec::new();
    for check in checks {
        let Err(Objection { message, is_final }) = check.await else { continue };
        let violation = Violation::objection(String::new(), &message);
        if is_final {
            let failure = Failure::new(ErrorKind::GaveUp, "a validator gave up, in words that `violations()` gives");
            return Err(Failure { decode_error: Some(DecodeError::wrong_values(vec![violation])), ..failure });
        }
        violations.push(violation);
    }
    if violations.is_empty() { Ok(()) } else { Err(Failure::of_reply(DecodeError::wrong_values(violations))) }
}

impl<'a, T: StructuredOutput> Extract<'a, T> {
    pub(super) fn new(client: Client, input: Input) -> Self {
        let output = Output { shape: T::SHAPE, schema: T::SCHEMA };
        Self { order: Order { client, input, output, validators: Vec::new(), supervisor: None }, output: PhantomData }
    }

    pub(crate) fn supervised(mut self, supervisor: Arc<dyn Supervisor>) -> Self {
        self.order.supervisor = Some(supervisor);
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
        self.order.validators.push(Box::new(move |value| match value.build() {
            Ok(value) => check(value).boxed(),
            // Building the real value fails in the same way, and is reported then.
            Err(_) => std::future::ready(Ok(())).boxed(),
        }));
        self
    }

    request_options!();

    /// Gives the value together with the record of every attempt.
    ///
    /// # Errors
    ///
    /// If no attempt gave a valid value. The error has the record too.
    pub fn with_report(self) -> impl Future<Output = Result<Extracted<T>, Error>> + Send + use<'a, T> {
        let order = self.order;
        async move {
            let mut call = Call::begin(order).await?;
            loop {
                if let Step::Candidate = call.advance(None).await?
                    && let Some(extracted) = take_candidate(&mut call)
                {
                    return Ok(extracted);
                }
            }
        }
    }

    fn settings_mut(&mut self) -> &mut Settings {
        self.order.client.settings_mut()
    }
}

/// `None` if the type's own `Deserialize` objects, which counts as a violation like any other.
pub(super) fn take_candidate<T: StructuredOutput>(call: &mut Call<'_>) -> Option<Extracted<T>> {
    match call.cursor()?.build() {
        Ok(value) => Some(Extracted { value, report: call.accept() }),
        Err(error) => {
            call.reject(Failure::of_reply(error));
            None
        }
    }
}

impl<'a, T: StructuredOutput + 'a> IntoFuture for Extract<'a, T> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.with_report().map(|result| result.map(|extracted| extracted.value)).boxed()
    }
}

impl<T> fmt::Debug for Extract<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extract")
            .field("client", &self.order.client)
            .field("input", &self.order.input)
            .finish_non_exhaustive()
    }
}
