//! Calls from code that is not async.
//!
//! ```no_run
//! let client = strictly::blocking::Client::new("openai/gpt-4o")?;
//! let cities: Vec<String> = client.extract("We flew from Oslo to Lima.")?;
//!
//! // Everything else is the async API, waited for.
//! let request = client.as_async().extract::<Vec<String>>("Then on to Quito.").temperature(0.0);
//! let extracted = client.wait(request.with_report())?;
//! # Ok::<(), strictly::Error>(())
//! ```

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::{Stream, StreamExt};
use tokio::runtime::{Builder, Handle, Runtime};

use super::builder::ClientBuilder;
use super::handle::Client as AsyncClient;
use super::input::Input;
use crate::call::error::Error;
use crate::schema::{OutputSchema, StructuredOutput};

/// A [`Client`](crate::Client) with a background thread for its connections. Clones share both.
#[derive(Clone, Debug)]
pub struct Client {
    inner: AsyncClient,
    background: Handle,
}

/// The runtime that drives the connections. The server owns it, so that it lasts as long as any
/// async clone of the client.
struct Background {
    runtime: Option<Runtime>,
    handle: Handle,
}

/// Each validator that blocks takes a thread. With none left, nobody would drive the connections.
const MOST_THREADS: usize = 1 << 16;

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

impl Client {
    /// Makes a client for `model` on OpenRouter, like [`crate::Client::new`].
    ///
    /// # Errors
    ///
    /// Fails as [`ClientBuilder::build`] does, and also if the background thread cannot be started.
    pub fn new(model: impl Into<String>) -> Result<Self, Error> {
        AsyncClient::builder(model).build_blocking()
    }

    /// Asks for a `T` from `input`, with the client's options.
    ///
    /// # Errors
    ///
    /// If no attempt gave a valid value.
    pub fn extract<T: StructuredOutput>(&self, input: impl Into<Input>) -> Result<T, Error> {
        self.wait(self.inner.extract(input).with_report())
            .map(|extracted| extracted.value)
    }

    /// Like [`Self::extract`], for a schema that is known only at run time.
    ///
    /// # Errors
    ///
    /// If no attempt gave a valid value.
    pub fn extract_with(
        &self,
        schema: &OutputSchema,
        input: impl Into<Input>,
    ) -> Result<serde_json::Value, Error> {
        self.wait(self.inner.extract_with(schema, input))
    }

    /// Gives the async client, which makes the requests that [`Self::wait`] and [`Self::iter`] run.
    pub fn as_async(&self) -> &AsyncClient {
        &self.inner
    }

    /// Runs a request, a smoke test or a lookup to its end. It may be called from anywhere, also from
    /// a validator or from the inputs of a bulk run.
    pub fn wait<F: IntoFuture>(&self, request: F) -> F::Output {
        let wait = || {
            // The future runs on this thread, and its timers and connections on the background one.
            let _context = self.background.enter();
            // Inside a task that has used up tokio's budget, every poll would be pending for ever.
            block_on(tokio::task::unconstrained(request.into_future()))
        };
        // A bulk run's validators run on the thread that drives the connections, so another must take over.
        if IS_BACKGROUND.get() {
            tokio::task::block_in_place(wait)
        } else {
            wait()
        }
    }

    /// Turns a stream of snapshots, items or bulk results into an iterator.
    pub fn iter<S: Stream + Unpin>(&self, mut stream: S) -> impl Iterator<Item = S::Item> + use<S> {
        let client = self.clone();
        std::iter::from_fn(move || client.wait(stream.next())).fuse()
    }
}

impl ClientBuilder {
    /// Makes a client for code that is not async.
    ///
    /// # Errors
    ///
    /// As for [`Self::build`], and if the background thread cannot be started.
    pub fn build_blocking(self) -> Result<Client, Error> {
        let inner = self.build()?;
        let runtime = Builder::new_multi_thread()
            // The thread only drives connections and timers. Replies are decoded by the caller's
            // thread.
            .worker_threads(1)
            .thread_name("strictly")
            .max_blocking_threads(MOST_THREADS)
            .on_thread_start(|| IS_BACKGROUND.set(true))
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| {
            Error::invalid_options(format!("no background thread could be started: {error}"))
        })?;
        let handle = runtime.handle().clone();
        let background = Background {
            runtime: Some(runtime),
            handle: handle.clone(),
        };
        inner
            .shared
            .server
            .runtime
            .get_or_init(|| Box::new(background));
        Ok(Client {
            inner,
            background: handle,
        })
    }
}

/// tokio's `block_on` panics inside async code, and that of `futures` inside itself. This one nests.
fn block_on<F: Future>(future: F) -> F::Output {
    struct ChannelWaker(SyncSender<()>);

    impl Wake for ChannelWaker {
        fn wake(self: Arc<Self>) {
            // If the channel is full, the waiter has been woken already.
            let _ = self.0.try_send(());
        }
    }

    let (sender, receiver) = sync_channel(1);
    let waker = Waker::from(Arc::new(ChannelWaker(sender)));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => drop(receiver.recv()),
        }
    }
}

impl AsRef<Handle> for Background {
    fn as_ref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Background {
    /// A plain drop waits for the thread, which panics in async code.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
