//! A back end of your own: an SDK, another library's model, or an engine in this process.
//!
//! A [`Backend`] only turns messages into text. Validation, asking again, values from the source, streams, bulk
//! runs and reports then work as they do for a server.
//!
//! ```
//! use strictly::Client;
//! use strictly::backend::{Backend, Ending, Failure, Output, Request};
//!
//! struct WordCounter;
//!
//! impl Backend for WordCounter {
//!     async fn generate(&self, request: Request, output: Output) -> Result<Ending, Failure> {
//!         let input = request.messages.last().map(|message| message.text()).unwrap_or_default();
//!         output.text(format!(r#"{{"value": {}}}"#, input.split_whitespace().count()));
//!         Ok(Ending::Complete)
//!     }
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), strictly::Error> {
//! let client = Client::builder("counter").backend(WordCounter).build()?;
//! assert_eq!(client.extract::<u32>("one two three").await?, 3);
//! # Ok(())
//! # }
//! ```

pub(super) mod generation;
mod output;
mod request;

pub use output::{Ending, Failure, Output};
pub use request::{Message, Part, Request, Role};

/// Something that answers a request with text. Give it to [`ClientBuilder::backend`](crate::ClientBuilder::backend).
pub trait Backend: Send + Sync + 'static {
    /// Makes one attempt. It writes to `output` as the text comes, or all at once, and then says how it ended.
    ///
    /// The future is dropped if the attempt is no longer wanted. It must not block: run an engine that does on a
    /// thread of its own, with a clone of `output`.
    fn generate(
        &self,
        request: Request,
        output: Output,
    ) -> impl Future<Output = Result<Ending, Failure>> + Send;
}
