//! Notices output that only repeats itself.

use std::time::{Duration, Instant};

use memchr::memmem;

/// Output is a loop if its last this many bytes came twice before within `RECENT_BYTES`. Once before
/// is not enough, because an answer may repeat the draft in its reasoning.
const WINDOW_BYTES: usize = 256;
const RECENT_BYTES: usize = 16 << 10;
/// Searching more seldom than pieces come keeps the cost out of a fast stream.
const SEARCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Repetition {
    recent: Vec<u8>,
    searched_at: Option<Instant>,
    is_looping: bool,
}

impl Repetition {
    /// Adds `output`, and says whether it counts as new.
    pub fn is_new(&mut self, output: &str, now: Instant) -> bool {
        // Trimming only at twice the size keeps the copying rare.
        if self.recent.len() > 2 * RECENT_BYTES {
            self.recent.drain(..self.recent.len() - RECENT_BYTES);
        }
        self.recent
            .extend_from_slice(&output.as_bytes()[output.len().saturating_sub(RECENT_BYTES)..]);
        let searched_at = *self.searched_at.get_or_insert(now);
        if now != searched_at
            && now - searched_at >= SEARCH_INTERVAL
            && self.recent.len() >= WINDOW_BYTES
        {
            let (earlier, window) = self.recent.split_at(self.recent.len() - WINDOW_BYTES);
            self.is_looping = memmem::find_iter(earlier, window).nth(1).is_some();
            self.searched_at = Some(now);
        }
        // Between two searches, the last verdict stands.
        !self.is_looping
    }
}
