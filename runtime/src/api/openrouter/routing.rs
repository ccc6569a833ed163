//! OpenRouter's `provider` object.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// Which providers may serve a request, and in what order.
///
/// Providers are named by slug (`deepinfra`), or one endpoint by its tag (`deepinfra/fp4`). A service
/// tier (`openai/flex`) is used only if it is named in full. Retries only ever narrow what this allows.
///
/// ```
/// use strictly::{Routing, Sort};
///
/// let routing = Routing::new().zero_data_retention(true).sort(Sort::Price).ignore(["novita"]);
/// assert_eq!(serde_json::to_string(&routing)?, r#"{"ignore":["novita"],"zdr":true,"sort":"price"}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[must_use]
pub struct Routing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) require_parameters: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) order: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) only: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) ignore: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) allow_fallbacks: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data_collection: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zdr: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tee: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enforce_distillable_text: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantizations: Option<Vec<Quantization>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sort: Option<Sort>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    max_price: BTreeMap<Price, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    preferred_min_throughput: BTreeMap<Percentile, f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    preferred_max_latency: BTreeMap<Percentile, f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    options: BTreeMap<String, Value>,
}

/// What providers are sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Sort {
    /// The cheapest first.
    Price,
    /// The most tokens a second first.
    Throughput,
    /// The quickest to begin first.
    Latency,
    /// OpenRouter's ranking by quality.
    Exacto,
}

/// The precision of an endpoint's weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the name of a number format")]
pub enum Quantization {
    Int4,
    Int8,
    Fp4,
    Mxfp4,
    Nvfp4,
    Fp6,
    Fp8,
    Mxfp8,
    Fp16,
    Bf16,
    Fp32,
    Unknown,
}

/// What a price is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Price {
    /// A million tokens of input.
    Prompt,
    /// A million tokens of output.
    Completion,
    /// One request.
    Request,
    /// One image.
    Image,
    /// One unit of audio.
    Audio,
}

/// The share of an endpoint's recent requests that should meet a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Percentile {
    /// Half.
    P50,
    /// Three in four.
    P75,
    /// Nine in ten.
    P90,
    /// All but one in a hundred.
    P99,
}

fn names(providers: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    providers.into_iter().map(Into::into).collect()
}

impl Routing {
    /// No preferences.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows only this provider or endpoint.
    pub fn pin(self, provider: impl Into<String>) -> Self {
        let provider = [provider.into()];
        self.order(provider.clone())
            .only(provider)
            .allow_fallbacks(false)
    }

    /// Tries these first, in order. This turns off load balancing.
    pub fn order(self, providers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            order: Some(names(providers)),
            ..self
        }
    }

    /// Allows only these providers. An empty list is an error.
    pub fn only(self, providers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            only: Some(names(providers)),
            ..self
        }
    }

    /// Rules out these providers, in addition to those that were ruled out before.
    pub fn ignore(mut self, providers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ignore.extend(names(providers));
        self
    }

    /// With `false`, allows only the providers in [`Self::order`], or without an order only
    /// OpenRouter's first choice.
    pub fn allow_fallbacks(self, allow: bool) -> Self {
        Self {
            allow_fallbacks: Some(allow),
            ..self
        }
    }

    /// With `false`, also allows endpoints that would drop the schema or another parameter. It is
    /// `true` by default.
    pub fn require_parameters(self, require: bool) -> Self {
        Self {
            require_parameters: Some(require),
            ..self
        }
    }

    /// With `false`, rules out the providers that store data.
    pub fn allow_data_collection(self, allow: bool) -> Self {
        Self {
            data_collection: Some(if allow { "allow" } else { "deny" }),
            ..self
        }
    }

    /// With `true`, allows only endpoints that retain no data.
    pub fn zero_data_retention(self, only: bool) -> Self {
        Self {
            zdr: Some(only),
            ..self
        }
    }

    /// With `true`, allows only endpoints that run in a trusted enclave.
    pub fn trusted_enclave(self, only: bool) -> Self {
        Self {
            tee: Some(only),
            ..self
        }
    }

    /// With `true`, allows only models whose text may be used for distillation.
    pub fn distillable(self, only: bool) -> Self {
        Self {
            enforce_distillable_text: Some(only),
            ..self
        }
    }

    /// Allows only endpoints with one of these precisions.
    pub fn quantizations(self, allowed: impl IntoIterator<Item = Quantization>) -> Self {
        Self {
            quantizations: Some(allowed.into_iter().collect()),
            ..self
        }
    }

    /// Tries providers in this order. This turns off load balancing.
    pub fn sort(self, by: Sort) -> Self {
        Self {
            sort: Some(by),
            ..self
        }
    }

    /// Rules out endpoints that charge more US dollars than this. A price that is negative or not
    /// finite is an error.
    pub fn max_price(mut self, of: Price, dollars: f64) -> Self {
        self.max_price.insert(of, dollars.to_string());
        self
    }

    /// Prefers endpoints that reach this speed.
    pub fn prefer_throughput(mut self, at: Percentile, tokens_per_second: f64) -> Self {
        self.preferred_min_throughput.insert(at, tokens_per_second);
        self
    }

    /// Prefers endpoints that begin within this time.
    pub fn prefer_latency(mut self, at: Percentile, latency: std::time::Duration) -> Self {
        self.preferred_max_latency.insert(at, latency.as_secs_f64());
        self
    }

    /// Passes options to one provider, in that provider's own terms.
    pub fn provider_options(mut self, slug: impl Into<String>, options: Value) -> Self {
        self.options.insert(slug.into(), options);
        self
    }

    /// What `newer` leaves unset stays, so that a request cannot drop a client's privacy rule by accident.
    pub(crate) fn overlay(&mut self, newer: Self) {
        macro_rules! merge {
            ($($replaced:ident)+; $($extended:ident)+) => {
                let Self { $($replaced,)+ $($extended,)+ } = newer;
                $(self.$replaced = $replaced.or(self.$replaced.take());)+
                $(self.$extended.extend($extended);)+
            };
        }
        merge!(
            require_parameters order only allow_fallbacks data_collection zdr tee
            enforce_distillable_text quantizations sort;
            ignore max_price preferred_min_throughput preferred_max_latency options
        );
    }

    /// Only those of its rules that keep data from a provider, whatever the model is.
    pub(crate) fn data_rules(&self) -> Self {
        Self {
            ignore: self.ignore.clone(),
            data_collection: self.data_collection.filter(|rule| *rule == "deny"),
            zdr: self.zdr.filter(|only| *only),
            tee: self.tee.filter(|only| *only),
            ..Self::new()
        }
    }

    /// The first mistake in it.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_price = |dollars: &String| {
            dollars
                .parse()
                .is_ok_and(|dollars: f64| dollars.is_finite() && dollars >= 0.0)
        };
        if self.only.as_ref().is_some_and(Vec::is_empty) {
            Err("`Routing::only` names no provider")
        } else if !self.max_price.values().all(is_price) {
            Err("`max_price` needs a finite price of at least 0")
        } else if !self
            .preferred_min_throughput
            .values()
            .all(|speed| speed.is_finite())
        {
            // JSON has no such numbers, so the request would carry a null.
            Err("`prefer_throughput` needs a finite speed")
        } else {
            Ok(())
        }
    }
}
