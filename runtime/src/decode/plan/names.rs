//! Quick lookup among an object's keys or an enum's labels.

use std::collections::HashMap;

use wide::u8x16;

use crate::decode::RepairKind;

pub(in crate::decode) struct Names {
    names: Vec<Name>,
    aliases: Vec<(&'static str, usize)>,
    /// From a hash of a name's first bytes to the likely name.
    guesses: Vec<u16>,
    multiplier: u64,
    /// Only for sets that are too large to search.
    indices: HashMap<&'static str, usize>,
}

pub(in crate::decode) struct Name {
    pub text: &'static str,
    /// The name as JSON writes it, from just after the opening quote. For [`Self::key_with_colon`],
    /// it has the opening quote and the colon too.
    written: Box<[u8]>,
    /// The first 16 bytes of `written`, to be compared all at once.
    head: u8x16,
    /// A bit for each byte of `head` that is padding.
    padding: u32,
}

impl Names {
    const MOST_TO_SEARCH: usize = 16;

    pub fn new(texts: Vec<&'static str>, aliases: Vec<(&'static str, usize)>) -> Self {
        let names: Vec<Name> = texts.iter().map(|text| Name::new(text)).collect();
        // With eight entries for each name, few names collide.
        let size = (names.len() * 8).next_power_of_two();
        let table = |multiplier| {
            let mut guesses = vec![u16::MAX; size];
            for (index, name) in names.iter().enumerate() {
                guesses[hash(name.head.as_array(), multiplier) & (size - 1)] = index as u16;
            }
            (guesses, multiplier)
        };
        // A collision only sends a name down the slow path, so the best of a few tries will do.
        let tables =
            (0..8u64).map(|attempt| table(0x9E37_79B9_7F4A_7C15u64.wrapping_mul(2 * attempt + 1)));
        let unused = |(guesses, _): &(Vec<u16>, u64)| {
            guesses.iter().filter(|&&guess| guess == u16::MAX).count()
        };
        let (guesses, multiplier) = tables.min_by_key(unused).unwrap_or_default();
        let indices = if texts.len() > Self::MOST_TO_SEARCH {
            texts.iter().copied().zip(0..).collect()
        } else {
            HashMap::new()
        };
        Self {
            names,
            aliases,
            guesses,
            multiplier,
            indices,
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &'static str {
        self.names[index].text
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().map(|name| name.text)
    }

    pub fn aliases(&self) -> &[(&'static str, usize)] {
        &self.aliases
    }

    /// Name number `index`, and its aliases.
    pub fn spellings(&self, index: usize) -> impl Iterator<Item = &'static str> {
        let aliases = self
            .aliases
            .iter()
            .filter(move |(_, of)| *of == index)
            .map(|(alias, _)| *alias);
        std::iter::once(self.get(index)).chain(aliases)
    }

    /// The name with which `rest`, the text after an opening quote, plainly begins, and its length
    /// with the closing quote. `None` only means that the string has to be read in full.
    #[inline(always)]
    pub fn recognise(&self, rest: &[u8]) -> Option<(usize, usize)> {
        let window = rest.first_chunk::<16>()?;
        let guess = usize::from(
            *self
                .guesses
                .get(hash(window, self.multiplier) & self.guesses.len().wrapping_sub(1))?,
        );
        // The hash only guesses, so the name is still compared. An unused entry is no valid index.
        Some((guess, self.names.get(guess)?.begins(window, rest)?))
    }

    /// The index of the name `text`. The one at `likely` is tried first.
    #[inline]
    pub fn find(&self, text: &str, likely: usize) -> Option<usize> {
        if self.names.get(likely).is_some_and(|name| name.text == text) {
            Some(likely)
        } else if self.names.len() > Self::MOST_TO_SEARCH {
            self.indices.get(text).copied()
        } else {
            self.names.iter().position(|name| name.text == text)
        }
    }

    /// The name that `text` is an alias of. If `any_case`, it may also be a name in another letter
    /// case.
    pub fn find_loosely(&self, text: &str, any_case: bool) -> Option<(usize, RepairKind)> {
        if let Some(&(_, index)) = self.aliases.iter().find(|(alias, _)| *alias == text) {
            return Some((index, RepairKind::Alias));
        }
        let lower = |text| str::chars(text).flat_map(char::to_lowercase);
        let mut matches = self
            .iter()
            .enumerate()
            .filter(|(_, name)| any_case && lower(name).eq(lower(text)));
        // With the labels `mb` and `MB`, choosing one for `Mb` would be a guess.
        let (index, _) = matches.next()?;
        matches
            .next()
            .is_none()
            .then_some((index, RepairKind::LabelCase))
    }
}

impl Name {
    /// Its length as it is written, if `rest` begins with it. `window` is the start of `rest`.
    #[inline(always)]
    pub fn begins(&self, window: &[u8; 16], rest: &[u8]) -> Option<usize> {
        // Whatever follows a short name counts as equal, through the bits of `padding`.
        let agrees =
            u8x16::from_array(*window).simd_eq(self.head).to_bitmask() | self.padding == 0xFFFF;
        (agrees && (self.written.len() <= 16 || rest.starts_with(&self.written)))
            .then_some(self.written.len())
    }

    pub fn new(text: &'static str) -> Self {
        Self::written_as(text, &serde_json::Value::from(text).to_string()[1..])
    }

    /// A key with both its quotes and its colon, as compact JSON has it.
    pub fn key_with_colon(key: &'static str) -> Self {
        Self::written_as(key, &format!("{}:", serde_json::Value::from(key)))
    }

    fn written_as(text: &'static str, written: &str) -> Self {
        let written: Box<[u8]> = written.as_bytes().into();
        let len = written.len().min(16);
        let mut head = [0; 16];
        head[..len].copy_from_slice(&written[..len]);
        Self {
            text,
            written,
            head: u8x16::from_array(head),
            padding: (0xFFFF << len) & 0xFFFF,
        }
    }
}

/// Hashes the bytes before the first quote.
#[inline(always)]
fn hash(window: &[u8; 16], multiplier: u64) -> usize {
    // The extra bit ends a long name after 15 bytes, so that the shift below cannot overflow.
    let len = (u8x16::from_array(*window)
        .simd_eq(u8x16::splat(b'"'))
        .to_bitmask()
        | 1 << 15)
        .trailing_zeros();
    let bytes = u128::from_le_bytes(*window) & ((1 << (8 * len)) - 1);
    let folded = bytes as u64 ^ ((bytes >> 64) as u64).rotate_left(29);
    ((folded ^ folded >> 32).wrapping_mul(multiplier) >> 40) as usize
}
