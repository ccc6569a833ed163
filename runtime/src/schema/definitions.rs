//! The types that one schema keeps in `$defs`.

use super::shape::{Named, same};

pub(super) struct Definitions {
    types: [Option<&'static Named>; Self::MOST],
    len: usize,
}

impl Definitions {
    pub const MOST: usize = 128;

    pub const fn new() -> Self {
        Self { types: [None; Self::MOST], len: 0 }
    }

    pub const fn len(&self) -> usize {
        self.len
    }

    pub const fn get(&self, index: usize) -> Option<&'static Named> {
        if index < self.len { self.types[index] } else { None }
    }

    /// The place of `named`, which is added if it is new. `None` if there is no room.
    pub const fn place(&mut self, named: &'static Named) -> Option<usize> {
        let mut index = 0;
        while let Some(known) = self.get(index) {
            if let (Some(known), Some(wanted)) = (known.definition, named.definition)
                && same(known, wanted)
            {
                return Some(index);
            }
            index += 1;
        }
        if index == Self::MOST {
            return None;
        }
        self.types[index] = Some(named);
        self.len += 1;
        Some(index)
    }

    /// Whether an earlier type has the name of `named`, which is at `index`.
    pub const fn is_name_taken(&self, named: &Named, mut index: usize) -> bool {
        while index > 0 {
            index -= 1;
            if let Some(earlier) = self.types[index]
                && same(earlier.schema_name, named.schema_name)
            {
                return true;
            }
        }
        false
    }
}
