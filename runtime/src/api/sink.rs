//! Where a protocol's reader puts what it has read from one message.

use super::error_context::ErrorContext;
use super::json::Lazy;
use super::server_error::ServerError;
use super::{errors, finish};
use crate::call::failure::Failure;
use crate::call::kind::ErrorKind;
use crate::call::piece::Piece;

pub(crate) struct Sink<'a> {
    error_context: &'a ErrorContext,
    /// The message that is being read.
    message: &'a str,
    out: &'a mut dyn FnMut(Piece<'_>),
    has_error: bool,
    has_provider: bool,
}

impl<'a> Sink<'a> {
    pub fn new(
        error_context: &'a ErrorContext,
        message: &'a str,
        out: &'a mut dyn FnMut(Piece<'_>),
    ) -> Self {
        Self {
            error_context,
            message,
            out,
            has_error: false,
            has_provider: false,
        }
    }

    #[inline]
    pub fn put(&mut self, piece: Piece<'_>) {
        (self.out)(piece);
    }

    /// Names the provider, to whom an error in the same message then belongs.
    pub fn provider(&mut self, name: &str) {
        self.has_provider = true;
        self.put(Piece::Provider(name));
    }

    /// Passes on the server's word for why the model stopped.
    pub fn finish(&mut self, word: &str) {
        self.put(Piece::Finish {
            word,
            failure: finish::failure(word),
        });
    }

    pub fn fail(&mut self, failure: Failure) {
        self.put(Piece::Failed {
            failure,
            body: self.message.trim(),
        });
    }

    /// Fails the attempt for a part that cannot be read. To pass over it would change the answer.
    pub fn fail_on_unreadable_content(&mut self) {
        self.fail(Failure::new(
            ErrorKind::Garbled,
            "a part of the reply's content cannot be read",
        ));
    }

    /// Passes on an error of the server's, which is `text`: JSON of any shape, or plain words.
    /// Only the first in a message counts.
    pub fn error(&mut self, text: &str) {
        if std::mem::replace(&mut self.has_error, true) {
            return;
        }
        let mut error = ServerError::read(text, &self.error_context.prompt);
        error.has_provider = self.has_provider;
        if let Some(provider) = error.provider() {
            self.put(Piece::Provider(provider));
        }
        // OpenRouter may have parsed a PDF before the provider failed. `text` may be the whole body
        // or only its `error`, so both places are tried.
        let files = Lazy::of(text)
            .field("error")
            .field("metadata")
            .field("file_annotations");
        files
            .or(|| Lazy::of(text).field("metadata").field("file_annotations"))
            .each_item(|file| {
                file.json()
                    .into_iter()
                    .for_each(|json| self.put(Piece::ParsedFile(json)));
            });
        let mut failure = errors::failure(&error, self.error_context);
        (self.error_context.revise)(&mut failure, self.error_context.status, error.is_json);
        self.fail(failure);
    }
}
