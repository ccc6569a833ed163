//! How a run of many calls holds each of them back.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::call::error::Error;
use crate::call::report::Attempt;
use crate::call::signal::Holdup;

/// One call's link to its run. Each call has its own.
pub(crate) trait Pacer: Send + Sync {
    /// Waits until an attempt may be sent, or says why the run has given up on the call. The call's
    /// deadline stands still meanwhile.
    fn admit(self: Arc<Self>) -> BoxFuture<'static, Result<(), Error>>;

    /// Whether a rival may be sent right now, beside an attempt that is open.
    fn admit_rival(&self) -> bool;

    /// Hears of the end of each attempt that was admitted, even if its call is dropped.
    fn settle(&self, attempt: &Attempt);

    /// Hears that a call has met a limit or an outage, and has no other provider to turn to.
    ///
    /// With `true`, the run takes the wait on itself: the attempt is not counted against the call,
    /// which at once asks to be admitted again. With `false`, the call pauses and counts as usual.
    fn hold_up(&self, holdup: &Holdup) -> bool;
}
