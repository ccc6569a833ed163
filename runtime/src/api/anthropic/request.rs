//! The body of a request to `/v1/messages`.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde::Serialize;
use serde_json::{Map, Value};

use super::fields::{self, Thinking, TokenLimits};
use super::reply::AnthropicReply;
use crate::api::json::Lazy;
use crate::api::message::{Base64, CacheMark, File, Location, Part, Role, turns};
use crate::api::options::{Effort, Mode};
use crate::api::prompt;
use crate::api::protocol::{HttpRequest, Request};
use crate::api::url::{joined, without_end};
use crate::call::adaptation::Adaptations;

/// The version of 2026-10-21 refuses every sampling option, even for the models that have them.
const VERSION: &str = "2023-06-01";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Block<'a>; 1]>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tool<'a>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<ToolChoice<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Thinking>,
    stream: bool,
    #[serde(flatten)]
    fields: Map<String, Value>,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: Lazy<'a>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: Lazy<'a>,
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "tool")]
struct ToolChoice<'a> {
    name: &'a str,
    disable_parallel_tool_use: bool,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
struct Block<'a> {
    #[serde(flatten)]
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Document { source: Source<'a>, title: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Source<'a> {
    Base64 {
        media_type: &'a str,
        data: Base64<'a>,
    },
    Url {
        url: &'a str,
    },
}

pub(super) fn write(request: &Request<'_>) -> HttpRequest {
    let Request {
        model,
        parameters,
        output,
        ..
    } = *request;
    let applied = request.route.adaptations;
    let schema = Lazy::of(output.schema());
    let TokenLimits {
        max_tokens,
        thinking,
        effort,
        possible,
    } = TokenLimits::of(parameters, applied);
    let format = (parameters.mode == Mode::JsonSchema).then_some(Format { schema });
    let has_tool = parameters.mode == Mode::Tool;
    let tool = Tool {
        name: output.name(),
        description: prompt::TOOL_DESCRIPTION,
        input_schema: schema,
        strict: true,
    };
    // A forced call is refused beside a budget for reasoning, and silences any other reasoning.
    let is_forced = has_tool && !parameters.reasons() && !applied.has(Adaptations::NO_FORCED_TOOL);
    let cache_control = parameters.caches_prompt.then_some(CacheMark {});
    let body = Body {
        model,
        max_tokens,
        system: request.system.map(|text| {
            [Block {
                content: Content::Text { text },
                cache_control,
            }]
        }),
        messages: conversation(request),
        output_config: (format.is_some() || effort.is_some())
            .then_some(OutputConfig { format, effort }),
        tools: has_tool.then_some([tool]),
        tool_choice: is_forced.then_some(ToolChoice {
            name: output.name(),
            disable_parallel_tool_use: true,
        }),
        thinking,
        stream: request.streams(),
        fields: fields::of(parameters).expect("the options have been checked"),
    };

    let mut headers = HeaderMap::new();
    headers.insert("anthropic-version", HeaderValue::from_static(VERSION));
    HttpRequest {
        url: url(request.base),
        headers,
        body: request.body(&body),
        possible: possible
            .and_if(request.streams(), Adaptations::NO_STREAM)
            .and_if(is_forced, Adaptations::NO_FORCED_TOOL),
        reader: Box::new(AnthropicReply::default()),
        vision_check: None,
    }
}

/// Anthropic's own tools take an address without the version, and most others take one with it.
fn url(base: &Url) -> Url {
    joined(
        &without_end(base, &["/v1", "/v1/messages"]),
        ["v1", "messages"],
    )
}

fn conversation<'a>(request: &Request<'a>) -> Vec<Turn<'a>> {
    let earlier_parts = request
        .earlier_messages()
        .iter()
        .flat_map(|message| message.filled_parts())
        .count();
    // Messages in a row are merged into one turn, so the end of the stable prefix is found by
    // counting parts.
    let mut position = 0;
    let mut block = |part| {
        position += 1;
        let ends_prefix = request.parameters.caches_prompt && position == earlier_parts;
        Block {
            content: Content::of(part),
            cache_control: ends_prefix.then_some(CacheMark {}),
        }
    };
    let turn = |(role, parts): (Role, Vec<&'a Part>)| Turn {
        role: role.name(),
        content: parts.into_iter().map(&mut block).collect(),
    };
    turns(request.messages).into_iter().map(turn).collect()
}

impl<'a> Content<'a> {
    fn of(part: &'a Part) -> Self {
        let source = |location: &'a Location| match location
            .file()
            .expect("the attachments have been checked")
        {
            File::Inline { media_type, data } => Source::Base64 { media_type, data },
            File::Remote(url) => Source::Url { url },
        };
        match part {
            Part::Text(text) => Self::Text { text },
            Part::Image(location) => Self::Image {
                source: source(location),
            },
            Part::Pdf { name, location } => Self::Document {
                source: source(location),
                title: name,
            },
        }
    }
}
