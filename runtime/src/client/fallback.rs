//! Hands a call that has failed to another client.

use super::handle::Client;
use super::settings::FallbackClient;
use crate::api::message::Message;
use crate::call::error::Error;
use crate::call::kind::ErrorKind;

impl Client {
    /// The fallback client, ready to take over. It gets the options that describe the question from
    /// this client, and keeps its own for the server and the model.
    pub(super) fn fallback(&self) -> Option<Self> {
        let own = &self.settings;
        let FallbackClient { shared, settings } = own.fallback_client.clone()?;
        let mut next = Self { shared, settings };
        let theirs = next.settings_mut();
        // The fallback's own prompt and examples count only if the request has none.
        theirs.system = own.system.clone().or(theirs.system.take());
        if !own.earlier_turns.is_empty() {
            theirs.earlier_turns.clone_from(&own.earlier_turns);
        }
        theirs.may_invent = own.may_invent;
        theirs.decoding = own.decoding.clone();
        theirs.limits.asks_again = own.limits.asks_again;
        // The session keeps the call's start, so the fallback gets only the time that is left.
        theirs.limits.deadline = own.limits.deadline;
        theirs.observers.extend(own.observers.iter().cloned());
        // Every protocol takes these two. Other parameters are for one model or one vendor.
        theirs.parameters.max_tokens = theirs.parameters.max_tokens.or(own.parameters.max_tokens);
        if let Some(temperature) = own.parameters.fields.get("temperature") {
            theirs
                .parameters
                .fields
                .entry("temperature")
                .or_insert_with(|| temperature.clone());
        }
        // A rule on where data may go has to hold for every request to the router.
        if self.is_router() && next.is_router() {
            let routing = &mut next.settings_mut().parameters.routing;
            routing.overlay(own.parameters.routing.data_rules());
        }
        Some(next)
    }

    /// The earlier turns that a fallback would bring of its own, with their files read.
    pub(super) async fn turns_of_fallback(&self) -> Result<Vec<Message>, Error> {
        let mut messages = Vec::new();
        let mut fallbacks = std::iter::successors(self.fallback(), Self::fallback);
        // The first client in the chain that has turns hands them down to all after it.
        if self.settings.earlier_turns.is_empty()
            && let Some(fallback) = fallbacks.find(|next| !next.settings.earlier_turns.is_empty())
        {
            for turn in &fallback.settings.earlier_turns {
                messages.extend(turn.messages(None).await?);
            }
        }
        Ok(messages)
    }

    /// Whether another vendor could do better than this client, which has failed with `error`.
    pub(super) fn falls_back_on(&self, error: &Error) -> bool {
        use ErrorKind::*;
        match error.kind() {
            // These are the user's to fix or to decide, and a refusal is not to be got round.
            InvalidOptions | InvalidInput | GaveUp | Deadline | SpendCap | Refusal | Blocked
            | TokenLimit => false,
            // Otherwise a tenant with a bad key or an empty account would be served on the fallback's key.
            MissingKey | BadKey | NoCredit => !self.shared.needs_key_per_request,
            // With `ask_again(false)`, the user wants the first wrong answer and no second opinion.
            WrongValues => self.settings.limits.asks_again,
            _ => true,
        }
    }
}
