//! What to do next: a pure function of one model's attempts so far.

use std::collections::BTreeSet;
use std::time::Duration;

use super::classify::Failure;
use super::health::Memory;
use super::{ErrorKind, Settings};
use crate::wire::catalogue::slug_of;
use crate::wire::request::TOKEN_CAPS;
use crate::wire::routing::covers;
use crate::{Endpoint, Mode, Routing};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// What may help after a failure.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cure {
    /// Showing the model its violations.
    AskAgain,
    /// Another provider or, with none left, the same one again.
    OtherProvider,
    /// Another provider; the same one would refuse again.
    OnlyOtherProvider,
    /// Waiting, and another provider if one is named.
    Wait,
    /// Asking for less, if it was we who asked for too much.
    OtherRoute,
    None,
}

/// How one request differs from the user's.
#[derive(Clone, PartialEq)]
pub(super) struct Route {
    pub ignored: BTreeSet<String>,
    pub pinned: Option<String>,
    pub preferred: Option<String>,
    pub streams: bool,
    pub forces_tool: bool,
    pub token_cap: &'static str,
    /// The attempt whose reply the model is shown.
    pub shows: Option<usize>,
}

pub(super) struct Tried {
    pub route: Route,
    pub failure: Failure,
    /// The display name, if the reply gave one.
    pub provider: Option<String>,
    pub is_worth_showing: bool,
    /// It was asked again, and gave the same answer.
    pub is_repeat: bool,
}

pub(super) struct Facts<'a> {
    pub settings: &'a Settings,
    pub is_router: bool,
    /// What a plain server calls the token cap.
    pub plain_token_cap: &'static str,
    /// `None` until it has been asked for, and empty if it could not be had.
    pub catalogue: Option<&'a [Endpoint]>,
    pub memory: &'a Memory,
    pub time_left: Duration,
    /// Random, from 0 to 1.
    pub jitter: f64,
}

pub(super) enum Next {
    Send {
        route: Route,
        after: Duration,
    },
    /// Ask again once the catalogue has been fetched.
    NeedCatalogue,
    GiveUpModel,
    Fail,
}

pub(super) fn next(tried: &[Tried], facts: &Facts<'_>) -> Next {
    let settings = facts.settings;
    let last = tried.last();
    match last.map(|last| last.cure()) {
        Some(Cure::None) => return Next::Fail,
        Some(Cure::AskAgain) if !settings.asks_again => return Next::Fail,
        _ if tried.len() >= settings.max_attempts || last.is_some_and(|last| last.is_repeat) => {
            return Next::GiveUpModel;
        }
        _ => {}
    }
    let Some(after) = pause(tried, facts) else { return Next::GiveUpModel };
    let needs_catalogue = settings.parameters.mode == Mode::Tool || tried.iter().any(Tried::is_about_a_provider);
    if facts.is_router && needs_catalogue && facts.catalogue.is_none() {
        return Next::NeedCatalogue;
    }

    let planner = Planner::new(tried, facts);
    match planner.route() {
        // The very request that found no endpoint would find none again.
        Some(route) if !tried.iter().any(|each| each.cure() == Cure::OtherRoute && each.route == route) => {
            Next::Send { route, after }
        }
        _ => Next::GiveUpModel,
    }
}

/// The last failure that was not of our own making, with its place.
pub(super) fn decisive(tried: &[Tried]) -> Option<(usize, &Tried)> {
    let all = || tried.iter().enumerate();
    all().rfind(|(_, each)| !each.is_our_doing()).or_else(|| all().next_back())
}

/// `None` if waiting would pass the deadline.
fn pause(tried: &[Tried], facts: &Facts<'_>) -> Option<Duration> {
    let Some(last) = tried.last().filter(|last| last.cure() == Cure::Wait) else { return Some(Duration::ZERO) };
    let doublings = tried.iter().filter(|each| each.cure() == Cure::Wait).count() - 1;
    let longest = facts.settings.backoff.saturating_mul(1 << doublings.min(16)).min(LONGEST_BACKOFF);
    let pause = longest.mul_f64(0.5 + facts.jitter / 2.0).max(last.failure.retry_after.unwrap_or_default());
    (pause < facts.time_left).then_some(pause)
}

impl Tried {
    fn refuses_streaming(&self) -> bool {
        self.failure.blames_streaming && self.route.streams
    }

    fn refuses_forced_tool(&self) -> bool {
        self.failure.blames_forced_tool && self.route.forces_tool
    }

    fn cure(&self) -> Cure {
        if self.refuses_streaming() || self.refuses_forced_tool() { Cure::OtherRoute } else { self.failure.cure }
    }

    fn is_our_doing(&self) -> bool {
        self.failure.kind == ErrorKind::NoEndpoint && (self.route.pinned.is_some() || !self.route.ignored.is_empty())
    }

    fn is_providers_fault(&self) -> bool {
        matches!(self.cure(), Cure::OtherProvider | Cure::OnlyOtherProvider | Cure::Wait)
    }

    /// A provider failed, and only pinning one at a time can tell which.
    pub fn is_mystery(&self) -> bool {
        matches!(self.cure(), Cure::OtherProvider | Cure::OnlyOtherProvider)
            && self.provider.is_none()
            && self.route.pinned.is_none()
    }

    fn is_about_a_provider(&self) -> bool {
        self.is_mystery() || self.culprit(&[]).is_some() || self.failure.kind == ErrorKind::NoEndpoint
    }

    /// The slug of the provider at fault. One that limits the account as a whole is not to blame.
    pub fn culprit(&self, catalogue: &[Endpoint]) -> Option<String> {
        let named = self.provider.as_ref().map(|name| slug_of(name, catalogue));
        named
            .or_else(|| self.route.pinned.clone().filter(|_| self.cure() != Cure::Wait))
            .filter(|_| self.is_providers_fault())
    }
}

impl Route {
    /// The user's routing, less what this route rules out.
    pub fn narrow(&self, user: &Routing) -> Routing {
        let mut routing = user.clone().ignore(&self.ignored);
        if let Some(slug) = &self.pinned {
            routing = routing.only(user.names_within(slug));
        } else if let Some(slug) = &self.preferred {
            let usual = user.order.iter().flatten().filter(|name| !covers(slug, name)).cloned();
            routing = routing.order(user.names_within(slug).into_iter().chain(usual));
        }
        routing
    }
}

struct Planner<'a> {
    tried: &'a [Tried],
    facts: &'a Facts<'a>,
    catalogue: &'a [Endpoint],
    /// The endpoints that are allowed and take every parameter. Empty if that is not known.
    capable: Vec<&'a Endpoint>,
    token_cap: &'static str,
    /// Whether there is any choice of provider to make.
    can_route: bool,
}

impl<'a> Planner<'a> {
    fn new(tried: &'a [Tried], facts: &'a Facts<'a>) -> Self {
        let (catalogue, routing) = (facts.catalogue.unwrap_or_default(), &facts.settings.routing);
        let (token_cap, capable) = capable(catalogue, facts.settings);
        let wants_first_choice_only = routing.allow_fallbacks == Some(false) && routing.allow_lists().next().is_none();
        let token_cap = if facts.is_router { token_cap } else { facts.plain_token_cap };
        Self { tried, facts, catalogue, capable, token_cap, can_route: facts.is_router && !wants_first_choice_only }
    }

    /// `None` if only providers that refused the request are left.
    fn route(&self) -> Option<Route> {
        let settings = self.facts.settings;
        let decisive = decisive(self.tried);
        let ignored = self.ignored();
        let pinned = self.pinned(&ignored);
        let is_avoided = |each: &Tried| match each.culprit(self.catalogue) {
            Some(slug) => ignored.contains(&slug),
            None => pinned.is_some(),
        };
        let shows = match decisive {
            Some((_, last)) if last.cure() == Cure::OnlyOtherProvider && !is_avoided(last) => return None,
            Some((_, last)) if is_avoided(last) && last.cure() != Cure::Wait && last.cure() != Cure::AskAgain => None,
            Some((index, last)) if last.is_worth_showing && settings.asks_again => Some(index),
            Some((_, last)) => last.route.shows,
            None => None,
        };
        let candidates = || {
            self.capable.iter().filter(|endpoint| {
                pinned.as_ref().map_or(!ignored.contains(endpoint.slug()), |slug| slug == endpoint.slug())
            })
        };
        let all_can_force = !self.facts.is_router
            || (candidates().count() > 0 && candidates().all(|endpoint| endpoint.supports_forced_tool()));
        let preferred = self.facts.memory.preferred.clone();
        Some(Route {
            forces_tool: settings.parameters.mode == Mode::Tool
                && all_can_force
                && !self.tried.iter().any(Tried::refuses_forced_tool),
            streams: settings.streams && !settings.parameters.heals && !self.tried.iter().any(Tried::refuses_streaming),
            preferred: preferred.filter(|slug| {
                self.can_route && !ignored.contains(slug) && !settings.routing.names_within(slug).is_empty()
            }),
            token_cap: self.token_cap,
            shows,
            ignored,
            pinned,
        })
    }

    /// The most providers that can be avoided with one still left.
    fn ignored(&self) -> BTreeSet<String> {
        let culprits = |wanted: &dyn Fn(Cure) -> bool| -> BTreeSet<String> {
            self.tried
                .iter()
                .filter(|each| wanted(each.cure()))
                .filter_map(|each| each.culprit(self.catalogue))
                .collect()
        };
        let failed = culprits(&|_| true);
        let remembered = failed.union(&self.facts.memory.faulty).cloned().collect();
        let options = [
            remembered,
            failed,
            culprits(&|cure| cure != Cure::Wait),
            culprits(&|cure| cure == Cure::OnlyOtherProvider),
        ];
        options.into_iter().find(|ignored| self.can_route && self.leaves_a_provider(ignored)).unwrap_or_default()
    }

    fn leaves_a_provider(&self, ignored: &BTreeSet<String>) -> bool {
        let is_left = |name: &str| !ignored.iter().any(|slug| covers(slug, name));
        let found_none =
            |each: &Tried| each.is_our_doing() && each.route.pinned.is_none() && each.route.ignored.is_subset(ignored);
        !self.tried.iter().any(found_none)
            && (self.capable.is_empty() || self.capable.iter().any(|endpoint| is_left(&endpoint.tag)))
            && self.facts.settings.routing.allow_lists().all(|list| list.iter().any(|name| is_left(name)))
    }

    fn pinned(&self, ignored: &BTreeSet<String>) -> Option<String> {
        let slugs = || self.capable.iter().map(|endpoint| endpoint.slug());
        let first = slugs().next();
        if !self.can_route || !self.tried.iter().any(Tried::is_mystery) || slugs().all(|slug| Some(slug) == first) {
            return None;
        }
        let is_spent = |slug: &str| {
            let is_unroutable = |each: &Tried| each.is_our_doing() && each.route.pinned.as_deref() == Some(slug);
            ignored.contains(slug)
                || self
                    .tried
                    .iter()
                    .any(|each| is_unroutable(each) || each.culprit(self.catalogue).as_deref() == Some(slug))
        };
        slugs().find(|slug| !is_spent(slug)).map(str::to_owned)
    }
}

/// The name of the token cap that the endpoints know, and the endpoints that can serve with it.
pub(crate) fn capable<'a>(catalogue: &'a [Endpoint], settings: &Settings) -> (&'static str, Vec<&'a Endpoint>) {
    let needs = settings.parameters.capabilities();
    let is_lenient = settings.routing.require_parameters == Some(false);
    let with = |cap: &'static str| {
        let takes_all = |endpoint: &Endpoint| {
            needs.iter().copied().chain(settings.parameters.max_tokens.map(|_| cap)).all(|need| endpoint.supports(need))
        };
        let capable = catalogue
            .iter()
            .filter(|endpoint| settings.routing.allows(&endpoint.tag) && (is_lenient || takes_all(endpoint)));
        (cap, capable.collect::<Vec<_>>())
    };
    TOKEN_CAPS.into_iter().map(with).find(|(_, capable)| !capable.is_empty()).unwrap_or((TOKEN_CAPS[0], Vec::new()))
}
