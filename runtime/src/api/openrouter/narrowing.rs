//! Which endpoints the user's routing allows, and how a retry narrows that.

use std::collections::BTreeSet;

use super::catalogue::Endpoint;
use super::routing::Routing;
use super::slug::{slug_like, slug_of_tag};
use crate::call::route::Route;

/// The last part of the tag of an endpoint that is a service tier, which has prices of its own.
const SERVICE_TIERS: [&str; 5] = ["flex", "priority", "fast", "scale", "ultrafast"];

impl Routing {
    /// The lists that an endpoint has to be on.
    pub(crate) fn allow_lists(&self) -> impl Iterator<Item = &[String]> {
        // `order` is only a preference, unless fallbacks are off.
        let order = self
            .order
            .as_deref()
            .filter(|_| self.allow_fallbacks == Some(false));
        self.only
            .as_deref()
            .into_iter()
            .chain(order)
            .filter(|list| !list.is_empty())
    }

    /// The names by which the user has asked for providers.
    fn named(&self) -> impl Iterator<Item = &str> {
        self.only
            .iter()
            .chain(&self.order)
            .flatten()
            .map(String::as_str)
    }

    /// Whether a request may go to the endpoint `tag`. `catalogue` is empty if it is not known.
    pub(crate) fn allows(&self, tag: &str, catalogue: &[Endpoint]) -> bool {
        let is_tier = is_service_tier(tag, catalogue);
        let is_on = |list: &[String]| list.iter().any(|name| selects(name, tag, is_tier));
        let is_opted_in = !is_tier || self.named().any(|name| selects(name, tag, is_tier));
        is_opted_in && !is_on(&self.ignore) && self.allow_lists().all(is_on)
    }

    /// The names that select the provider `slug`, and no endpoint of it that is not allowed already.
    pub(crate) fn names_within(&self, slug: &str, catalogue: &[Endpoint]) -> Vec<String> {
        let own = self.named().filter(|name| slug_of_tag(name) == slug);
        let allowed: BTreeSet<&str> = own
            .chain([slug])
            .filter(|name| self.allows(name, catalogue))
            .collect();
        allowed.into_iter().map(str::to_owned).collect()
    }

    /// What is sent for an attempt: the user's rules, less what `route` rules out.
    pub(crate) fn narrowed(&self, route: &Route, catalogue: &[Endpoint]) -> Self {
        // A slug does not cover its service tiers, so ignoring `openai` must name `openai/flex`
        // too.
        let ignored_tiers = self.named().filter(|name| {
            is_service_tier(name, catalogue) && route.ignored.contains(&slug_of_tag(name))
        });
        let mut routing = self
            .clone()
            .ignore(&route.ignored)
            .ignore(ignored_tiers.collect::<BTreeSet<_>>());
        // Without this, the router may choose an endpoint that drops the schema.
        routing.require_parameters.get_or_insert(true);
        if let Some(slug) = &route.pinned {
            return routing.only(self.names_within(slug, catalogue));
        }
        match route
            .preferred
            .as_ref()
            .map(|slug| self.names_within(slug, catalogue))
        {
            // The preferred provider goes before the user's own order, if the user allows it at
            // all.
            Some(first) if !first.is_empty() => {
                let usual = self
                    .order
                    .iter()
                    .flatten()
                    .filter(|name| !first.contains(name))
                    .cloned();
                routing.order(first.iter().cloned().chain(usual))
            }
            _ => routing,
        }
    }
}

/// The catalogue has the last word. Where it names no tier, the tag's end may.
fn is_service_tier(tag: &str, catalogue: &[Endpoint]) -> bool {
    let listed = catalogue
        .iter()
        .find(|endpoint| endpoint.tag == tag)
        .and_then(|endpoint| endpoint.service_tier.as_deref());
    match listed {
        None | Some("") => tag
            .rsplit_once('/')
            .is_some_and(|(_, last)| SERVICE_TIERS.contains(&last)),
        Some(tier) => !matches!(tier, "default" | "auto" | "standard"),
    }
}

/// Whether `name`, a slug or a tag, selects the endpoint `tag`.
fn selects(name: &str, tag: &str, is_tier: bool) -> bool {
    let name = slug_like(name);
    let tag = slug_like(tag);
    // `deepinfra` selects `deepinfra/fp4`, but neither `deepinfra-eu` nor a service tier.
    tag.strip_prefix(&name)
        .is_some_and(|rest| rest.is_empty() || (rest.starts_with('/') && !is_tier))
}
