//! Looks for phrases in prose, whatever its letter case and punctuation.

/// Lower-case words, each with one space on either side.
pub(super) struct Words(String);

impl Words {
    /// `etaDays`, `eta_days` and `**ETA days**` all give `eta days`. `can't` and `example.com` stay whole.
    pub fn of(text: &str) -> Self {
        let mut words = String::from(" ");
        let mut signs = text.chars().peekable();
        let mut last = ' ';
        while let Some(sign) = signs.next() {
            let is_inner = last.is_ascii_alphabetic() && signs.peek().is_some_and(char::is_ascii_lowercase);
            let begins_word = sign.is_uppercase() && last.is_lowercase() || is_unspaced(sign) != is_unspaced(last);
            match sign {
                '.' if is_inner => words.push('.'),
                '\'' | '’' if is_inner => words.push('\''),
                _ => {
                    if (begins_word || !sign.is_alphanumeric()) && !words.ends_with(' ') {
                        words.push(' ');
                    }
                    words.extend(sign.to_lowercase().filter(|_| sign.is_alphanumeric()));
                }
            }
            last = sign;
        }
        if !words.ends_with(' ') {
            words.push(' ');
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn has(&self, phrase: &str) -> bool {
        let phrase = Self::of(phrase).0;
        match phrase.trim() {
            "" => false,
            unspaced if unspaced.starts_with(is_unspaced) => self.0.contains(unspaced),
            _ => self.0.contains(&phrase),
        }
    }

    /// Whether any of `phrases` occurs. Spaces part the phrases, and `_` parts the words of one.
    pub fn has_any(&self, phrases: &str) -> bool {
        phrases.split(' ').any(|phrase| self.has_listed(phrase, false))
    }

    /// Like [`Self::has_any`], at the start of the text.
    pub fn begins_with_any(&self, phrases: &str) -> bool {
        phrases.split(' ').any(|phrase| self.has_listed(phrase, true))
    }

    fn has_listed(&self, phrase: &str, must_begin: bool) -> bool {
        // This test allocates nothing, and rules out nearly every phrase.
        let first_word = phrase.split('_').next().unwrap_or_default();
        match must_begin {
            true => self.0[1..].starts_with(first_word) && self.0.starts_with(&Self::of(phrase).0),
            false => self.0.contains(first_word) && self.has(phrase),
        }
    }

    /// Treats `order.eta` and `eta's` as two words each.
    pub fn split_compounds(self) -> Self {
        Self(self.0.replace(['.', '\''], " "))
    }
}

/// Whether it is a Chinese, Japanese or Korean letter. Words in those need not have spaces around them.
fn is_unspaced(sign: char) -> bool {
    matches!(sign, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}
