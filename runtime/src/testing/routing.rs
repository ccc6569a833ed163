//! Checks a chat request and picks its endpoint.

use serde_json::{Value, json};

use super::body::Origin;
use super::script::Script;
use super::state::State;
use super::{FakeEndpoint, FakeRouter, Received, Reply};

/// The fields that `require_parameters` filters on, under their own names.
const FILTERED: [&str; 17] = [
    "tools",
    "tool_choice",
    "max_tokens",
    "max_completion_tokens",
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "top_a",
    "seed",
    "stop",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "logit_bias",
    "parallel_tool_calls",
    "reasoning",
];

const TIERS: [&str; 5] = ["flex", "priority", "fast", "scale", "ultrafast"];

impl State {
    pub(super) fn chat(&mut self, mut request: Received) -> Script {
        self.chat_count += 1;
        let id = format!("gen-1800000000-{:020}", self.chat_count);
        let (reply, model) = match self.choose(&request) {
            Ok((index, model)) => {
                request.provider = Some(self.endpoints[index].name.clone());
                (self.endpoints[index].reply(&request), model)
            }
            Err(refusal) => (*refusal, String::new()),
        };
        let origin = Origin {
            id: &id,
            model: &model,
            provider: request.provider.as_deref(),
            serial: self.chat_count,
        };
        let script = Script::new(&reply, &request, &origin);
        if self.keeps_records {
            if let Some(provider) = &request.provider {
                let record = json!({"id": id, "model": model, "provider_name": provider, "total_cost": reply.cost});
                self.generations.insert(id, (record, false));
            }
            self.chats.push(request);
        }
        script
    }

    fn choose(&mut self, request: &Received) -> Result<(usize, String), Box<Reply>> {
        let refuse = |status, message: &str| Box::new(Reply::error(status, message, Value::Null));
        let body = &request.body;
        if request.key().is_some_and(|key| key != FakeRouter::KEY) {
            return Err(refuse(401, "User not found."));
        }
        if request.turns().is_empty() {
            return Err(refuse(
                400,
                "Input required: specify \"prompt\" or \"messages\"",
            ));
        }
        if strings(&body["models"]).count() > 3 {
            return Err(refuse(400, "'models' array must have 3 items or fewer."));
        }

        let mut refusal = refuse(400, "No model was given.");
        for model in request
            .model()
            .as_deref()
            .into_iter()
            .chain(strings(&body["models"]))
        {
            let serving: Vec<usize> = (0..self.endpoints.len())
                .filter(|&index| self.endpoints[index].serves(model))
                .collect();
            if serving.is_empty() {
                return Err(refuse(400, &format!("{model} is not a valid model ID")));
            }
            match self.filter(serving, body, model) {
                Ok(left) => return Ok((self.draw(&left, request), model.to_owned())),
                Err(none_left) => refusal = none_left,
            }
        }
        Err(refusal)
    }

    fn filter(
        &self,
        mut left: Vec<usize>,
        body: &Value,
        model: &str,
    ) -> Result<Vec<usize>, Box<Reply>> {
        let rules = &body["provider"];
        let is_listed = |endpoint: &FakeEndpoint, list: &str| {
            strings(&rules[list]).any(|name| endpoint.is_named(name))
        };
        let format = match body["response_format"]["type"].as_str() {
            Some("json_schema") => Some("structured_outputs"),
            other => other.map(|_| "response_format"),
        };
        let needs: Vec<&str> = FILTERED
            .into_iter()
            .filter(|name| !body[name].is_null())
            .chain(format)
            .collect();
        let most = |price: &Value| {
            price
                .as_f64()
                .or_else(|| price.as_str()?.parse().ok())
                .unwrap_or(f64::INFINITY)
        };
        let no_fallback = format!("No endpoints found for {model}.");

        type Keeps<'a> = &'a dyn Fn(&FakeEndpoint) -> bool;
        // The first filter that leaves no endpoint gives the error its words.
        let filters: [(&str, &str, Keeps<'_>); 7] = [
            ("Service Tier", &no_fallback, &|endpoint| {
                endpoint.is_open_to(body, model)
            }),
            (
                "Allowed Providers",
                "No allowed providers are available for the selected model.",
                &|endpoint| rules["only"].is_null() || is_listed(endpoint, "only"),
            ),
            (
                "Ignored Providers",
                "All providers have been ignored.",
                &|endpoint| !is_listed(endpoint, "ignore"),
            ),
            (
                "Data Policy",
                "No endpoints found matching your data policy",
                &|endpoint| {
                    !(endpoint.retains_data
                        && (rules["zdr"] == true || rules["data_collection"] == "deny"))
                },
            ),
            (
                "Max Price",
                "No endpoints found that satisfy the max price for this request",
                &|endpoint| {
                    endpoint.price
                        <= most(&rules["max_price"]["prompt"])
                            .min(most(&rules["max_price"]["completion"]))
                },
            ),
            (
                "Parameters",
                "No endpoints found that can handle the requested parameters.",
                &|endpoint| {
                    rules["require_parameters"] != true
                        || needs
                            .iter()
                            .all(|need| endpoint.parameters.iter().any(|has| has == need))
                },
            ),
            ("Fallback", &no_fallback, &|endpoint| {
                rules["allow_fallbacks"] != false
                    || rules["order"].is_null()
                    || is_listed(endpoint, "order")
            }),
        ];
        for (filter_name, message, keeps) in filters {
            left.retain(|&index| keeps(&self.endpoints[index]));
            if left.is_empty() {
                return Err(Box::new(Reply::error(
                    404,
                    message,
                    json!({"failed_routing_step": format!("Filter by {filter_name}")}),
                )));
            }
        }
        Ok(left)
    }

    fn draw(&mut self, left: &[usize], request: &Received) -> usize {
        let body = &request.body;
        let endpoints = &self.endpoints;
        let named = |name: &str| {
            left.iter()
                .copied()
                .find(|&index| endpoints[index].is_named(name))
        };
        if let Some(ordered) = strings(&body["provider"]["order"]).find_map(named) {
            return ordered;
        }
        // A request for a tier goes to that tier if there is one.
        let asked = body["service_tier"].as_str().map(tier_name);
        if let Some(&index) = left
            .iter()
            .find(|&&index| asked.is_some() && endpoints[index].tier() == asked)
        {
            return index;
        }
        let total: u64 = left
            .iter()
            .map(|&index| u64::from(endpoints[index].weight))
            .sum();
        // Each endpoint takes its weight off the ticket, and the one that cannot is drawn. If all
        // weights are 0, the first is.
        let mut ticket = self.random.u64(..total.max(1));
        let is_drawn = |index: &usize| {
            ticket
                .checked_sub(endpoints[*index].weight.into())
                .map(|rest| ticket = rest)
                .is_none()
        };
        let drawn = left.iter().copied().find(is_drawn).unwrap_or(left[0]);

        let Some(sessions) = &mut self.sessions else {
            return drawn;
        };
        let named_session = body["session_id"]
            .as_str()
            .or(request.headers.get("x-session-id").map(String::as_str));
        let session = named_session.map_or_else(
            || json!(request.turns().iter().take(2).collect::<Vec<_>>()).to_string(),
            str::to_owned,
        );
        let stuck = sessions.entry(session).or_insert(drawn);
        // A session moves on once the request rules its endpoint out.
        if !left.contains(stuck) {
            *stuck = drawn;
        }
        *stuck
    }
}

impl FakeEndpoint {
    pub(super) fn serves(&self, model: &str) -> bool {
        self.model.as_ref().is_none_or(|own| own == model)
    }

    fn is_named(&self, name: &str) -> bool {
        self.tag == name || (self.tier().is_none() && self.tag.split('/').next() == Some(name))
    }

    fn tier(&self) -> Option<&str> {
        self.tag
            .rsplit_once('/')
            .map(|(_, last)| last)
            .filter(|last| TIERS.contains(last))
            .map(tier_name)
    }

    /// A tier serves only if it is named in full, or asked for by `service_tier` or the model's suffix.
    fn is_open_to(&self, body: &Value, model: &str) -> bool {
        let Some(tier) = self.tier() else { return true };
        let mut named =
            strings(&body["provider"]["only"]).chain(strings(&body["provider"]["order"]));
        named.any(|name| name == self.tag)
            || body["service_tier"].as_str().map(tier_name) == Some(tier)
            || matches!(
                (tier, model.rsplit_once(':')),
                ("flex", Some((_, "floor"))) | ("priority", Some((_, "nitro")))
            )
    }

    fn reply(&mut self, request: &Received) -> Reply {
        if !self.can_stream && request.streams() {
            Reply::provider_error(400, "Structured output does not support streaming.")
        } else if !self.can_force_tool && request.forces_tool() {
            Reply::provider_error(400, "A forced tool_choice is not supported for this model.")
        } else {
            (self.answer)(request)
        }
    }
}

/// One tier has two spellings.
fn tier_name(word: &str) -> &str {
    if word == "fast" { "priority" } else { word }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}
