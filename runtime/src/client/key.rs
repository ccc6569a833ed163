//! An API key.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use reqwest::header::HeaderValue;

#[derive(Clone)]
pub(crate) struct Key {
    pub text: Arc<str>,
    pub authorization: HeaderValue,
    /// Tells this key from others without holding it.
    pub account: u64,
}

impl Key {
    /// `None` if `text` is blank.
    pub fn new(text: &str) -> Result<Option<Self>, &'static str> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        let header = HeaderValue::try_from(format!("Bearer {text}")).ok();
        let mut authorization = header
            .filter(|_| text.bytes().all(|byte| byte.is_ascii_graphic()))
            .ok_or("the key has a space or an unusual character in it: copy it again")?;
        authorization.set_sensitive(true);
        let mut account = DefaultHasher::new();
        text.hash(&mut account);
        Ok(Some(Self { text: text.into(), authorization, account: account.finish() }))
    }
}
