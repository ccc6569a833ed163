//! OpenRouter: chat completions, with a choice of providers for each model.

pub(crate) mod catalogue;
mod narrowing;
pub(crate) mod protocol;
pub(crate) mod roster;
pub(crate) mod routing;
mod slug;
