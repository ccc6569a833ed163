//! The address and the body of a request to `generateContent`.

use reqwest::Url;
use reqwest::header::HeaderMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::fields::Fields;
use super::reply::GeminiReply;
use crate::api::json::Lazy;
use crate::api::message::{Base64, File, Location, Message, Part, Role, turns};
use crate::api::options::Mode;
use crate::api::prompt;
use crate::api::protocol::{HttpRequest, Request};
use crate::api::url::{joined, without_end};
use crate::call::adaptation::Adaptations;

const VERSION: &str = "v1beta";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    contents: Vec<Content<'a>>,
    generation_config: Config<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tool<'a>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_config: Option<Value>,
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<Lazy<'a>>,
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    function_declarations: [Function<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: Lazy<'a>,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<ContentPart<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum ContentPart<'a> {
    Text(&'a str),
    InlineData {
        mime_type: &'a str,
        data: Base64<'a>,
    },
    FileData {
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'static str>,
        file_uri: &'a str,
    },
}

pub(super) fn write(request: &Request<'_>) -> HttpRequest {
    let Request {
        parameters, output, ..
    } = *request;
    let applied = request.route.adaptations;
    let schema = Lazy::of(output.schema());
    let fields = Fields::of(parameters, applied).expect("the options have been checked");
    let has_tool = parameters.mode == Mode::Tool;
    let is_forced = has_tool && !applied.has(Adaptations::NO_FORCED_TOOL);
    let function = Function {
        name: output.name(),
        description: prompt::TOOL_DESCRIPTION,
        parameters_json_schema: schema,
    };

    // Gemma has no system instruction, and gets the prompt as the user's first words.
    let instruction = request
        .system
        .filter(|_| !applied.has(Adaptations::NO_SYSTEM_ROLE));
    let preface = request
        .system
        .filter(|_| instruction.is_none())
        .map(|text| Message::user(vec![Part::Text(text.into())]));
    let messages: Vec<&Message> = preface
        .iter()
        .chain(request.messages.iter().copied())
        .collect();
    let body = Body {
        system_instruction: instruction.map(|text| Content { role: "user", parts: vec![ContentPart::Text(text)] }),
        contents: turns(&messages).into_iter().map(Content::of).collect(),
        generation_config: Config {
            response_mime_type: matches!(parameters.mode, Mode::JsonSchema | Mode::JsonObject)
                .then_some("application/json"),
            response_json_schema: (parameters.mode == Mode::JsonSchema).then_some(schema),
            fields: &fields.config,
        },
        tools: has_tool.then_some([Tool { function_declarations: [function] }]),
        tool_config: is_forced
            .then(|| json!({"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [output.name()]}})),
        fields: &fields.outer,
    };
    HttpRequest {
        url: url(request),
        headers: HeaderMap::new(),
        body: request.body(&body),
        possible: Adaptations::NONE
            .and_if(request.streams(), Adaptations::NO_STREAM)
            .and_if(instruction.is_some(), Adaptations::NO_SYSTEM_ROLE)
            .and_if(is_forced, Adaptations::NO_FORCED_TOOL)
            .and_if(fields.has_level(), Adaptations::REASONING_AS_BUDGET),
        reader: Box::new(GeminiReply::default()),
        vision_check: None,
    }
}

fn url(request: &Request<'_>) -> Url {
    let base = without_end(request.base, &["/models"]);
    let is_version = |segment: &str| {
        segment
            .strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(char::is_numeric))
    };
    // On Vertex AI, the project and the publisher follow the version.
    let has_version = base.path().rsplit('/').next().is_some_and(is_version)
        || base.path().contains("/publishers/");
    // Google's lists give a model's name with its collection in front.
    let named = request
        .model
        .split_once('/')
        .filter(|(collection, _)| matches!(*collection, "models" | "tunedModels"));
    let (collection, model) = named.unwrap_or(("models", request.model));
    let method = if request.streams() {
        "streamGenerateContent"
    } else {
        "generateContent"
    };

    let last = format!("{model}:{method}");
    let mut url = joined(
        &base,
        (!has_version)
            .then_some(VERSION)
            .into_iter()
            .chain([collection, &last]),
    );
    if request.streams() {
        // Without this, the stream is one JSON list that ends only with the reply.
        url.query_pairs_mut().append_pair("alt", "sse");
    }
    url
}

impl<'a> Content<'a> {
    fn of((role, parts): (Role, Vec<&'a Part>)) -> Self {
        let part = |part: &'a Part| match part {
            Part::Text(text) => ContentPart::Text(text),
            Part::Image(location) => ContentPart::file(location, image_type),
            Part::Pdf { location, .. } => ContentPart::file(location, |_| Some("application/pdf")),
        };
        Self {
            role: if role == Role::User { "user" } else { "model" },
            parts: parts.into_iter().map(part).collect(),
        }
    }
}

impl<'a> ContentPart<'a> {
    fn file(location: &'a Location, type_at: fn(&str) -> Option<&'static str>) -> Self {
        match location.file().expect("the attachments have been checked") {
            File::Inline { media_type, data } => Self::InlineData {
                mime_type: media_type,
                data,
            },
            File::Remote(url) => Self::FileData {
                mime_type: type_at(url),
                file_uri: url,
            },
        }
    }
}

/// The type that an image's URL shows. Without one, it is left to the server.
fn image_type(url: &str) -> Option<&'static str> {
    match &*Url::parse(url)
        .ok()?
        .path()
        .rsplit_once('.')?
        .1
        .to_ascii_lowercase()
    {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "webp" => Some("image/webp"),
        "gif" => Some("image/gif"),
        _ => None,
    }
}
