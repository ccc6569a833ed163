//! An API key.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use reqwest::header::HeaderValue;

#[derive(Clone)]
pub(crate) struct Key {
    pub text: Arc<str>,
    pub authorization: HeaderValue,
    /// The key alone, for a vendor's own header.
    pub bare: HeaderValue,
    /// Tells this key from others without holding it.
    pub account: u64,
}

impl Key {
    /// `None` if `text` is blank.
    pub fn new(text: &str) -> Result<Option<Self>, &'static str> {
        // A key from a file or a variable often ends in a line break.
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        let header = |value: &str| {
            let mut header = HeaderValue::try_from(value)
                .ok()
                .filter(|_| text.bytes().all(|byte| byte.is_ascii_graphic()));
            header
                .iter_mut()
                .for_each(|header| header.set_sensitive(true));
            header.ok_or("the key has a space or an unusual character in it: copy it again")
        };
        let authorization = header(&format!("Bearer {text}"))?;
        let bare = header(text)?;
        let mut account = DefaultHasher::new();
        text.hash(&mut account);
        Ok(Some(Self {
            text: text.into(),
            authorization,
            bare,
            account: account.finish(),
        }))
    }

    /// Whether it is an access token, which every vendor takes only in `Authorization`. Microsoft's
    /// are JSON Web Tokens, and Google's begin with `ya29.`.
    pub fn is_token(&self) -> bool {
        (self.text.starts_with("eyJ") && self.text.contains('.')) || self.text.starts_with("ya29.")
    }
}
