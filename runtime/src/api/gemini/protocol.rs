//! Where Gemini is, and what it can be asked for.

use reqwest::Url;

use super::fields::Fields;
use super::request;
use crate::api::message::Part;
use crate::api::options::Mode;
use crate::api::parameters::Parameters;
use crate::api::protocol::{HttpRequest, ModelBehaviour, Protocol, Request};
use crate::api::vendor::{KeyHeader, Vendor};
use crate::call::adaptation::Adaptations;

pub(crate) struct Gemini;

const VENDOR: Vendor = Vendor {
    name: "Gemini",
    url: "https://generativelanguage.googleapis.com",
    url_variable: None,
    // Google's own tools read them in this order, so both bill the same project.
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    domains: &["generativelanguage.googleapis.com"],
    key_header: Some(KeyHeader {
        name: "x-goog-api-key",
        is_required: true,
    }),
};

impl Protocol for Gemini {
    fn vendor(&self) -> &'static Vendor {
        &VENDOR
    }

    fn check_address(&self, base: &Url) -> Result<(), &'static str> {
        // Google's examples put it there, from where it would reach the logs of every proxy.
        if base.query_pairs().any(|(name, _)| name == "key") {
            Err("holds a key; give it with `api_key`")
        } else {
            Ok(())
        }
    }

    fn check(&self, model: &str, parameters: &Parameters) -> Result<(), String> {
        parameters.refuse_router_options(VENDOR.name)?;
        // A URL would drop it, and so name another model.
        if model.contains(char::is_control) {
            return Err(
                "a model's name has a control character in it, such as a line break".into(),
            );
        }
        Fields::of(parameters, Adaptations::NONE).map(drop)
    }

    fn behaviour(&self, base: &Url, model: &str, parameters: &Parameters) -> ModelBehaviour {
        ModelBehaviour {
            is_shown_schema: VENDOR.owns(base) && model.contains("gemini"),
            // Its models reason unasked, and a tool's call is held back until it is whole.
            reasons_silently: parameters.mode == Mode::Tool
                || parameters
                    .reasoning
                    .is_none_or(|reasoning| reasoning.is_on() && reasoning.exclude),
            may_cut_numbers: false,
        }
    }

    fn check_part(&self, part: &Part) -> Result<(), String> {
        part.check_file()
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest {
        request::write(request)
    }
}
