//! Refuses the options that a client cannot honour, before anything is sent.

use super::handle::Client;
use super::settings::Settings;
use crate::api::options::Mode;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

impl Client {
    /// Refuses an option that this client, or any that it falls back on, cannot honour.
    pub(super) fn check_options(&self) -> Result<(), Error> {
        self.check_own_options()?;
        // A mistake in a fallback must show now, and not during the first outage.
        for fallback in std::iter::successors(self.fallback(), Self::fallback) {
            fallback.check_own_options()?;
            fallback.check_as_fallback_of(&self.settings)?;
        }
        Ok(())
    }

    /// Refuses a request whose key is missing, or could be read on its way.
    pub(super) fn check_key(&self) -> Result<(), Error> {
        let key = self.settings.key.as_ref();
        self.shared.server.check_key(key)?;
        if self.shared.needs_key_per_request && key.is_none() {
            return Err(Error::new(
                ErrorKind::MissingKey,
                "the client was built with `key_for_each_request`: give the request a key with `api_key`",
            ));
        }
        Ok(())
    }

    fn check_own_options(&self) -> Result<(), Error> {
        let settings = &self.settings;
        if self.shared.backend.is_some() {
            return settings.check(|_| check_for_backend(settings));
        }
        let server = &self.shared.server;
        let key_header = server.vendor.key_header;
        settings.check(|model| {
            // A key in a plain header would escape the checks on where a key may travel.
            if key_header.is_some_and(|header| settings.headers.contains_key(header.name)) {
                return Err("give the key with `api_key`, not as a header".into());
            }
            server.protocol().check(model, &settings.parameters)
        })
    }

    /// Refuses what this fallback client would ignore in a call that begins with the settings `first`.
    fn check_as_fallback_of(&self, first: &Settings) -> Result<(), Error> {
        // Only the first client's store is ever read, so a fallback may have that one or none.
        let has_other_store = match (&self.settings.store, &first.store) {
            (Some(own), Some(first)) => !own.is_same_as(first),
            (own, _) => own.is_some(),
        };
        // If the first client sets the option too, its value wins, as a request's does over a client's.
        let mut whole_call_options = self
            .settings
            .whole_call_options
            .difference(&first.whole_call_options);
        let problem = if has_other_store {
            "a fallback client's own store would not be used: set it on the first client, which keeps the replies \
             of both"
                .to_owned()
        } else if let Some(option) = whole_call_options.next() {
            format!(
                "a fallback client's own `{option}` would not be used: set it on the first client or on the \
                 request, where it holds for the whole call"
            )
        } else if self.shared.needs_key_per_request {
            "a fallback client never gets a request's key, so it cannot be built with `key_for_each_request`".to_owned()
        } else if first.may_send() {
            return self.check_key();
        } else {
            return Ok(());
        };
        Err(Error::invalid_options(problem))
    }
}

fn check_for_backend(settings: &Settings) -> Result<(), String> {
    const BACKEND: &str = "a back end of your own";
    let parameters = &settings.parameters;
    let options = [
        (settings.key.is_some(), "`api_key`"),
        (!settings.headers.is_empty(), "`header` or `attribution`"),
        (parameters.mode == Mode::Tool, "`Mode::Tool`"),
        (parameters.caches_prompt, "`cache_prompt`"),
        (parameters.is_unstreamed, "`stream_on_wire`"),
    ];
    match options.into_iter().find(|(is_set, _)| *is_set) {
        Some((_, option)) => Err(format!("{BACKEND} takes no {option}")),
        None => parameters.refuse_router_options(BACKEND),
    }
}
