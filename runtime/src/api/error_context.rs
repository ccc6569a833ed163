//! What it takes to judge a server's error, besides its body.

use std::sync::Arc;
use std::time::SystemTime;

use reqwest::header::HeaderMap;

use crate::call::adaptation::Adaptations;
use crate::call::failure::Failure;

/// Changes the failure that an error stands for, given the response's status and whether the error is JSON.
pub(crate) type Revise = fn(&mut Failure, u16, bool);

pub(crate) struct ErrorContext {
    /// The response's own status, which is 200 for an error inside a stream.
    pub status: u16,
    pub headers: HeaderMap,
    /// When the response came. A server may give its wait as a date.
    pub received: SystemTime,
    pub is_router: bool,
    /// The changes that can still be made to the request.
    pub possible: Adaptations,
    pub revise: Revise,
    /// The texts of the prompt, which an error may repeat.
    pub prompt: Vec<Arc<str>>,
}
