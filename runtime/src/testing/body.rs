//! What the writers of all protocols have in common.

use std::time::Duration;

/// What a body does after its last piece.
pub(super) enum Tail {
    End,
    Disconnect,
    Repeat(String, Duration),
}

/// The names under which a reply is given.
pub(super) struct Origin<'a> {
    pub id: &'a str,
    pub model: &'a str,
    pub provider: Option<&'a str>,
    /// Picks among the forms that mean the same.
    pub serial: usize,
}
