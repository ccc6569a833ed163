//! The ways in: a whole reply, or one in pieces.

use std::fmt;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::engine::Engine;
use super::tree::append;
use super::{Cursor, DecodeError, DecodeOptions, Partial, Repair, SourceSpan};
use crate::StructuredOutput;
use crate::schema::{Handle, root_problem};

/// Validates and decodes a whole reply, with no network.
///
/// A root that is not a struct is read from `{"value": ..}`, as its schema says. The object must stand on its
/// own: in a fence, after reasoning or after a lead-in that ends in a colon, but not in the middle of prose.
///
/// # Errors
///
/// If the reply is not a valid `T`, with every violation and its path.
///
/// ```
/// #[strictly::structured_output]
/// #[derive(Debug, serde::Deserialize)]
/// struct Parcel {
///     /// Weight in grams.
///     grams: u32,
/// }
///
/// assert_eq!(strictly::parse::<Parcel>(r#"Here it is: {"grams": 250}"#)?.grams, 250);
///
/// let error = strictly::parse::<Parcel>(r#"{"grams": 2.5}"#).unwrap_err();
/// assert_eq!(error.violations()[0].to_string(), "`grams`: expected an integer, found a fraction");
/// # Ok::<(), strictly::DecodeError>(())
/// ```
pub fn parse<T: StructuredOutput>(reply: &str) -> Result<T, DecodeError> {
    built(checked_shape::<T>(), reply, DecodeOptions::new())
}

/// Like [`parse`], with options, and with a record of the repairs and the spans.
///
/// # Errors
///
/// If the reply is not a valid `T`, with every violation and its path.
pub fn parse_with<T: StructuredOutput>(
    reply: &str,
    options: &DecodeOptions,
) -> Result<Decoded<T>, DecodeError> {
    decoded(checked_shape::<T>(), reply, options.clone())
}

/// A value, with what was mended to get it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded<T> {
    /// The valid value.
    pub value: T,
    /// Empty if the reply met the schema as it was.
    pub repairs: Vec<Repair>,
    /// Where each `verbatim` value and each quote lies in the source, in the order of the schema.
    pub spans: Vec<SourceSpan>,
}

impl Engine {
    fn decoded<T: DeserializeOwned>(&mut self, reply: &str) -> Result<Decoded<T>, DecodeError> {
        Ok(Decoded {
            value: self.cursor(reply).build()?,
            repairs: self.repairs().to_vec(),
            spans: std::mem::take(&mut self.spans),
        })
    }
}

/// The value of a whole reply.
pub(super) fn built<T: DeserializeOwned>(
    handle: Handle,
    reply: &str,
    options: DecodeOptions,
) -> Result<T, DecodeError> {
    let mut value = None;
    read_whole(handle, reply, options, &mut |engine| {
        value = Some(engine.cursor(reply).build());
    })?;
    value.expect("a valid reply is built")
}

/// The value of a whole reply, with its repairs and spans.
pub(super) fn decoded<T: DeserializeOwned>(
    handle: Handle,
    reply: &str,
    options: DecodeOptions,
) -> Result<Decoded<T>, DecodeError> {
    let mut value = None;
    read_whole(handle, reply, options, &mut |engine| {
        value = Some(engine.decoded(reply));
    })?;
    value.expect("a valid reply is built")
}

/// Calls `build` if the reply is valid. The engine is only lent, because it is too large to move cheaply.
fn read_whole(
    handle: Handle,
    reply: &str,
    options: DecodeOptions,
    build: &mut dyn FnMut(&mut Engine),
) -> Result<(), DecodeError> {
    let mut engine = Engine::new(handle, options, reply.len());
    engine.admit(reply.len())?;
    engine.advance(reply)?;
    engine.finish(reply)?;
    build(&mut engine);
    Ok(())
}

/// Stops the build for a root that breaks a whole-schema rule, without the cost of rendering it.
fn checked_shape<T: StructuredOutput>() -> Handle {
    Handle::of_type(
        const {
            if let Some(problem) = root_problem(T::SHAPE) {
                panic!("{}", problem.as_str());
            }
            T::SHAPE
        },
    )
}

impl Cursor<'_> {
    /// Builds a value that the engine has found valid.
    pub(crate) fn build<T: DeserializeOwned>(self) -> Result<T, DecodeError> {
        self.read(|reader| reader.build())
            .map_err(|error| DecodeError::wrong_values(vec![error.at(String::new())]))
    }
}

/// Decodes a reply that arrives in pieces, in time linear in its length.
///
/// ```
/// #[strictly::structured_output]
/// #[derive(serde::Deserialize)]
/// struct Note {
///     /// What it says.
///     text: String,
/// }
///
/// let mut decoder = strictly::Decoder::<Note>::new();
/// decoder.push(r#"{"text": "Hel"#)?;
/// assert_eq!(decoder.partial().fields().text.text(), Some("Hel"));
/// decoder.push(r#"lo"}"#)?;
/// assert_eq!(decoder.finish()?.text, "Hello");
/// # Ok::<(), strictly::DecodeError>(())
/// ```
pub struct Decoder<T> {
    untyped: UntypedDecoder,
    output: PhantomData<fn() -> T>,
}

impl<T: StructuredOutput> Decoder<T> {
    /// A decoder with the default options.
    pub fn new() -> Self {
        Self::with_options(&DecodeOptions::new())
    }

    /// A decoder with other limits, with choices or a source, or without repairs.
    pub fn with_options(options: &DecodeOptions) -> Self {
        Self::of(&checked_shape::<T>(), options)
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    pub(super) fn of(handle: &Handle, options: &DecodeOptions) -> Self {
        Self {
            untyped: UntypedDecoder::new(handle, options),
            output: PhantomData,
        }
    }

    /// Reads the next piece.
    ///
    /// # Errors
    ///
    /// If a limit is passed, or choices or the source are missing. That error is the verdict, so there is no use in
    /// reading on. All else is reported by [`Self::finish`], because a later closing mark of reasoning,
    /// such as `</think>`, can turn a faulty object into a mere draft.
    #[inline]
    pub fn push(&mut self, piece: &str) -> Result<(), DecodeError> {
        self.untyped.push(piece)
    }

    /// The value so far.
    #[inline]
    pub fn partial(&self) -> Partial<'_, T> {
        Partial::new(self.untyped.cursor())
    }

    /// How often a closing mark of reasoning has shown that the value so far was a draft. Only then
    /// does [`Self::partial`] take anything back.
    pub fn restarts(&self) -> usize {
        self.untyped.restarts()
    }

    /// Ends the reply.
    ///
    /// # Errors
    ///
    /// As for [`parse`], on all the pieces together.
    pub fn finish(mut self) -> Result<T, DecodeError> {
        self.untyped.finish()?;
        self.untyped.cursor().build()
    }

    /// Like [`Self::finish`], with a record of the repairs and the spans.
    ///
    /// # Errors
    ///
    /// As for [`parse`], on all the pieces together.
    pub fn finish_with_repairs(mut self) -> Result<Decoded<T>, DecodeError> {
        self.untyped.finish()?;
        self.untyped.engine.decoded(&self.untyped.reply)
    }
}

impl<T: StructuredOutput> Default for Decoder<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("bytes", &self.untyped.reply.len())
            .finish_non_exhaustive()
    }
}

/// An engine that owns its text.
pub(crate) struct UntypedDecoder {
    reply: String,
    pub(super) engine: Engine,
}

impl UntypedDecoder {
    pub fn new(handle: &Handle, options: &DecodeOptions) -> Self {
        Self {
            // Most replies fit, and so are never moved as they grow.
            reply: String::with_capacity(1 << 10),
            engine: Engine::new(handle.clone(), options.clone(), 0),
        }
    }

    /// Reads all of `reply`, and gives the verdict on it as well.
    pub fn of_whole(
        handle: &Handle,
        reply: &str,
        options: &DecodeOptions,
    ) -> (Self, Result<(), DecodeError>) {
        let mut decoder = Self::new(handle, options);
        let verdict = decoder.push(reply).and_then(|()| decoder.finish());
        (decoder, verdict)
    }

    #[inline(always)]
    pub fn push(&mut self, piece: &str) -> Result<(), DecodeError> {
        self.engine.admit(self.reply.len() + piece.len())?;
        append(&mut self.reply, piece);
        self.engine.advance_by(&self.reply, piece)
    }

    pub fn finish(&mut self) -> Result<(), DecodeError> {
        self.engine.finish(&self.reply)
    }

    #[inline(always)]
    pub fn cursor(&self) -> Cursor<'_> {
        self.engine.cursor(&self.reply)
    }

    pub fn restarts(&self) -> usize {
        self.engine.restarts()
    }
}

#[cfg(feature = "__client")]
impl UntypedDecoder {
    /// Whether replies for `handle` have values that must be in a source.
    pub fn needs_source(handle: &Handle) -> bool {
        super::plan::Root::of(handle).needs_source
    }

    /// Whether `options` have all that a reply for `handle` needs in order to be judged.
    pub fn check(handle: &Handle, options: &DecodeOptions) -> Result<(), DecodeError> {
        super::plan::Root::of(handle).check(options)
    }

    pub fn repairs(&self) -> &[Repair] {
        self.engine.repairs()
    }

    pub fn spans(&self) -> &[SourceSpan] {
        &self.engine.spans
    }

    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The JSON of what has arrived whole and valid. `None` if nothing has, or if the reply took it back.
    pub fn finished_parts(&self) -> Option<String> {
        self.engine.finished_parts(&self.reply)
    }
}
