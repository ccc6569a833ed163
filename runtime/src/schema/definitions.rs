//! The types that one schema keeps in `$defs`.

use super::constant::is_same_text;
use super::shape::Named;

pub(super) struct Definitions {
    types: [Option<&'static Named>; Self::MOST],
    /// The first bytes of each identity, because comparing strings in a constant is slow.
    prefixes: [u64; Self::MOST],
    len: usize,
}

impl Definitions {
    pub const MOST: usize = 128;

    pub const fn new() -> Self {
        Self {
            types: [None; Self::MOST],
            prefixes: [0; Self::MOST],
            len: 0,
        }
    }

    pub const fn len(&self) -> usize {
        self.len
    }

    pub const fn get(&self, index: usize) -> Option<&'static Named> {
        if index < self.len {
            self.types[index]
        } else {
            None
        }
    }

    /// The place of `named`, which is added if it is new. `None` if there is no room.
    pub const fn place(&mut self, named: &'static Named) -> Option<usize> {
        let Some(wanted) = named.definition else {
            return None;
        };
        let prefix = match wanted.as_bytes().first_chunk() {
            Some(bytes) => u64::from_ne_bytes(*bytes),
            None => 0,
        };
        let mut index = 0;
        while index < self.len {
            if self.prefixes[index] == prefix
                && let Some(Named {
                    definition: Some(known),
                    ..
                }) = self.types[index]
                && is_same_text(known, wanted)
            {
                return Some(index);
            }
            index += 1;
        }
        if index == Self::MOST {
            return None;
        }
        self.types[index] = Some(named);
        self.prefixes[index] = prefix;
        self.len += 1;
        Some(index)
    }

    /// Whether an earlier type has the name of `named`, which is at `index`.
    pub const fn is_name_taken(&self, named: &Named, mut index: usize) -> bool {
        while index > 0 {
            index -= 1;
            if let Some(earlier) = self.types[index]
                && is_same_text(earlier.schema_name, named.schema_name)
            {
                return true;
            }
        }
        false
    }
}
