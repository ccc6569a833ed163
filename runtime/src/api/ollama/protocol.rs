//! Ollama's own protocol.

use reqwest::Url;

use super::request;
use super::{address, fields};
use crate::api::message::Part;
use crate::api::options::Mode;
use crate::api::parameters::Parameters;
use crate::api::protocol::{HttpRequest, ModelBehaviour, Protocol, Request};
use crate::api::vendor::Vendor;
use crate::call::adaptation::Adaptations;

pub(crate) struct Ollama;

const VENDOR: Vendor = Vendor {
    name: "Ollama",
    url: "http://127.0.0.1:11434",
    url_variable: Some("OLLAMA_HOST"),
    key_variables: &["OLLAMA_API_KEY"],
    domains: &[address::CLOUD],
    key_header: None,
};

impl Protocol for Ollama {
    fn vendor(&self) -> &'static Vendor {
        &VENDOR
    }

    fn complete_address(&self, text: &str) -> String {
        address::complete(text)
    }

    fn check(&self, _: &str, parameters: &Parameters) -> Result<(), String> {
        parameters.refuse_router_options(VENDOR.name)?;
        fields::of(parameters).map(drop)
    }

    fn behaviour(&self, _: &Url, _: &str, parameters: &Parameters) -> ModelBehaviour {
        ModelBehaviour {
            is_shown_schema: false,
            // Ollama holds a tool's call back until it is whole.
            reasons_silently: parameters.mode == Mode::Tool,
            may_cut_numbers: true,
        }
    }

    fn check_part(&self, part: &Part) -> Result<(), String> {
        request::image(part).map(drop).map_err(str::to_owned)
    }

    fn write(&self, request: &Request<'_>) -> HttpRequest {
        request::write(request, Adaptations::NONE)
            .expect("the options and attachments have been checked")
    }
}
