//! Error text built during compilation, where there is no `String`.

use strictly_rules::{Target, Targets};

use super::constant::each;

/// At most two kilobytes of text.
#[derive(Clone, Copy)]
pub struct Message {
    bytes: [u8; 2048],
    len: usize,
}

impl Message {
    pub(crate) const fn new() -> Self {
        Self {
            bytes: [0; 2048],
            len: 0,
        }
    }

    pub(crate) const fn of(pieces: &[&str]) -> Self {
        Self::new().and(pieces)
    }

    /// The names of `targets`, as `targets(..)` takes them.
    pub(crate) const fn targets(targets: Targets) -> Self {
        let mut list = Self::new();
        each!(target in &Target::ALL => {
            if targets.has(*target) {
                list = list.and(&[if list.len == 0 { "" } else { ", " }, target.name()]);
            }
        });
        list
    }

    /// Appends the pieces that fit.
    pub(crate) const fn and(mut self, pieces: &[&str]) -> Self {
        each!(piece in pieces => {
            let (_, free) = self.bytes.split_at_mut(self.len);
            if let Some((place, _)) = free.split_at_mut_checked(piece.len()) {
                place.copy_from_slice(piece.as_bytes());
                self.len += piece.len();
            }
        });
        self
    }

    pub(crate) const fn number(self, number: usize) -> Self {
        let leading = if number < 10 {
            self
        } else {
            self.number(number / 10)
        };
        // A constant cannot index a string, so the digit is cut out with `split_at`.
        leading.and(&["0123456789".split_at(number % 10).1.split_at(1).0])
    }

    /// The text.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
