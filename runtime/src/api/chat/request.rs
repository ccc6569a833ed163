//! The body of a chat request. It holds nothing that was not asked for, since each parameter
//! filters providers out.

use reqwest::header::HeaderMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::reply::ChatReply;
use crate::api::json::Lazy;
use crate::api::message::{CacheMark, Location, Message, Part, Role};
use crate::api::options::Mode;
use crate::api::prompt;
use crate::api::protocol::{HttpRequest, Request};
use crate::api::url::joined;
use crate::call::adaptation::Adaptations;

/// The two names of the token cap: the one that most servers know, and the one that OpenAI has moved to.
pub(crate) const TOKEN_CAPS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

/// A request, with the choices in which servers differ.
pub(crate) struct ChatRequest<'a, E> {
    pub request: &'a Request<'a>,
    /// What forces the tool's call, if the server is likely to take that.
    pub tool_choice: Option<Value>,
    /// Whether the server is likely to want the newer name of the token cap.
    pub prefers_newer_cap: bool,
    /// Whether the end of the prompt's stable part is marked for the cache.
    pub marks_cache: bool,
    /// A struct of the fields that only this server has.
    pub extra: E,
}

#[derive(Serialize)]
struct Body<'a, E> {
    #[serde(flatten)]
    shared: Shared<'a>,
    #[serde(flatten)]
    extra: &'a E,
    #[serde(flatten)]
    fields: &'a serde_json::Map<String, Value>,
}

struct Shared<'a> {
    request: &'a Request<'a>,
    tool_choice: Option<Value>,
    token_cap: &'static str,
    marks_cache: bool,
}

impl<E: Serialize> ChatRequest<'_, E> {
    pub fn write(self, headers: HeaderMap) -> HttpRequest {
        let Self {
            request,
            tool_choice,
            prefers_newer_cap,
            marks_cache,
            extra,
        } = self;
        let parameters = request.parameters;
        let applied = request.route.adaptations;
        // Claude stops reasoning, without a word, when its tool call is forced.
        let stops_reasoning =
            parameters.reasons() && request.model.to_lowercase().contains("claude");
        let may_force = parameters.mode == Mode::Tool
            && !applied.has(Adaptations::NO_FORCED_TOOL)
            && !stops_reasoning;
        let tool_choice = tool_choice.filter(|_| may_force);
        let possible = Adaptations::NONE
            .and_if(request.streams(), Adaptations::NO_STREAM)
            .and_if(request.system.is_some(), Adaptations::NO_SYSTEM_ROLE)
            .and_if(tool_choice.is_some(), Adaptations::NO_FORCED_TOOL)
            .and_if(
                parameters.max_tokens.is_some(),
                Adaptations::OTHER_TOKEN_CAP,
            );

        // The adaptation swaps the name, whichever of the two was tried first.
        let token_cap =
            TOKEN_CAPS[usize::from(prefers_newer_cap != applied.has(Adaptations::OTHER_TOKEN_CAP))];
        let shared = Shared {
            request,
            tool_choice,
            token_cap,
            marks_cache,
        };
        let body = request.body(&Body {
            shared,
            extra: &extra,
            fields: &parameters.fields,
        });
        let url = joined(request.base, ["chat", "completions"]);
        HttpRequest {
            url,
            headers,
            body,
            possible: possible.without(applied),
            reader: Box::new(ChatReply::default()),
            vision_check: None,
        }
    }
}

impl Serialize for Shared<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Request {
            model,
            parameters,
            output,
            ..
        } = self.request;
        let mut body = serializer.serialize_map(None)?;
        body.serialize_entry("model", model)?;
        body.serialize_entry(
            "messages",
            &Messages {
                request: self.request,
                marks_cache: self.marks_cache,
            },
        )?;
        match parameters.mode {
            Mode::JsonSchema => {
                body.serialize_entry("response_format", &output.response_format())?
            }
            Mode::JsonObject => {
                body.serialize_entry("response_format", &json!({"type": "json_object"}))?
            }
            Mode::Tool => {
                body.serialize_entry("tools", &[output.tool(prompt::TOOL_DESCRIPTION)])?
            }
            Mode::Prompt => {}
        }
        if let Some(choice) = &self.tool_choice {
            body.serialize_entry("tool_choice", choice)?;
        }
        if self.request.streams() {
            body.serialize_entry("stream", &true)?;
        }
        if let Some(tokens) = parameters.max_tokens {
            body.serialize_entry(self.token_cap, &tokens)?;
        }
        body.end()
    }
}

struct Messages<'a> {
    request: &'a Request<'a>,
    marks_cache: bool,
}

impl Serialize for Messages<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Request {
            system,
            messages,
            earlier,
            route,
            ..
        } = *self.request;
        let opening;
        let mut turns = Vec::with_capacity(messages.len() + 1);
        match (system, messages) {
            // Such servers also want the roles to alternate, so the prompt cannot be a turn of its own.
            (Some(system), [first, others @ ..])
                if route.adaptations.has(Adaptations::NO_SYSTEM_ROLE) =>
            {
                opening = with_preface(system, first);
                turns.extend(opening.iter().chain(others.iter().copied()).map(Turn::of));
            }
            _ => {
                let own_turn = |text| Turn {
                    role: "system",
                    content: Content::Text(text),
                    annotations: Vec::new(),
                };
                turns.extend(
                    system
                        .map(own_turn)
                        .into_iter()
                        .chain(messages.iter().copied().map(Turn::of)),
                );
            }
        }
        if self.marks_cache {
            let stable = turns.len() - (messages.len() - earlier);
            // `any` stops at the last stable turn that has text to carry the mark.
            turns[..stable].iter_mut().rev().any(Turn::mark_for_cache);
            // The system prompt has its own mark, for calls whose earlier turns differ.
            turns
                .first_mut()
                .filter(|turn| turn.role == "system")
                .map(Turn::mark_for_cache);
        }
        turns.serialize(serializer)
    }
}

/// The opening of a conversation whose first message was `first`, with `preface` as the user's first words.
fn with_preface(preface: &str, first: &Message) -> Vec<Message> {
    let mut parts = first.parts.clone();
    match (first.role, &mut parts[..]) {
        // The conversation opens with the model, so a turn of the user's fits in before it.
        (Role::Assistant, _) => {
            return vec![
                Message::user(vec![Part::Text(preface.into())]),
                first.clone(),
            ];
        }
        (Role::User, [Part::Text(text), ..]) => *text = format!("{preface}\n\n{text}").into(),
        (Role::User, _) => parts.insert(0, Part::Text(preface.into())),
    }
    vec![Message::user(parts)]
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<Lazy<'a>>,
}

/// Every server takes a string, and not every server takes a list.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<ContentPart<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    Text {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheMark>,
    },
    ImageUrl {
        image_url: Image<'a>,
    },
    File {
        file: File<'a>,
    },
}

#[derive(Serialize)]
struct Image<'a> {
    url: &'a Location,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    file_data: &'a Location,
}

impl<'a> Turn<'a> {
    fn of(message: &'a Message) -> Self {
        let part = |part: &'a Part| match part {
            Part::Text(text) => ContentPart::Text {
                text,
                cache_control: None,
            },
            Part::Image(url) => ContentPart::ImageUrl {
                image_url: Image { url },
            },
            Part::Pdf { name, location } => ContentPart::File {
                file: File {
                    filename: name,
                    file_data: location,
                },
            },
        };
        let content = match &message.parts[..] {
            [Part::Text(text)] => Content::Text(text),
            parts => Content::Parts(parts.iter().map(part).collect()),
        };
        Self {
            role: message.role.name(),
            content,
            annotations: message
                .parsed_files
                .iter()
                .map(|json| Lazy::of(json))
                .collect(),
        }
    }

    /// Marks its last text, since only text can carry the mark. `false` if it has none.
    fn mark_for_cache(&mut self) -> bool {
        let parts = match &mut self.content {
            Content::Text(text) if text.trim().is_empty() => return false,
            Content::Text(text) => {
                self.content = Content::Parts(vec![ContentPart::Text {
                    text,
                    cache_control: Some(CacheMark {}),
                }]);
                return true;
            }
            Content::Parts(parts) => parts,
        };
        let last = parts.iter_mut().rev().find_map(|part| match part {
            ContentPart::Text { cache_control, .. } => Some(cache_control),
            _ => None,
        });
        last.map(|mark| *mark = Some(CacheMark {})).is_some()
    }
}
