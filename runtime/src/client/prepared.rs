//! What all attempts of a call have in common, and the request for each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::conversation::EarlierTurn;
use super::example::worked_answer;
use super::handle::Client;
use super::input::Input;
use crate::api::message::{Message, Part, Role};
use crate::api::openrouter::catalogue::Endpoint;
use crate::api::options::Mode;
use crate::api::prompt;
use crate::api::protocol::{ModelBehaviour, Request};
use crate::call::error::Error;
use crate::call::kind::ErrorKind;
use crate::call::machine::Call;
use crate::call::redact::Secrets;
use crate::call::route::Route;
use crate::call::setup::{Limits, Model, Setup};
use crate::decode::{DecodeOptions, LongNumbers, UntypedDecoder};
use crate::schema::{Handle, OutputSchema, printable};

pub(crate) struct Prepared {
    pub client: Client,
    /// The schema with its run-time labels.
    pub schema: OutputSchema,
    /// A hash of the schema and the mode, under which the client remembers providers' faults. It
    /// leaves out run-time labels, or each new list of labels would have to find the same faults
    /// again.
    identity: u64,
    pub decoding: DecodeOptions,
    /// The earlier turns, and the input.
    pub messages: Vec<Message>,
    /// A fallback's own earlier turns. They are read only for a store, which hashes them.
    pub turns_of_fallback: Vec<Message>,
}

impl Prepared {
    /// Checks the options, and reads the files.
    pub async fn new(client: Client, output: OutputSchema, input: &Input) -> Result<Self, Error> {
        let settings = &client.settings;
        let server = &client.shared.server;
        client.check_options()?;
        // A replay-only store needs no key.
        if settings.may_send() {
            client.check_key()?;
        }
        let mut identity = DefaultHasher::new();
        (output.schema(), settings.parameters.mode).hash(&mut identity);
        let schema = output.with_labels(settings.choices())?;
        // In a follow-up such as "Now only the overdue ones", values come from the first input.
        let first_input = settings.earlier_turns.iter().find_map(|turn| match turn {
            EarlierTurn::Answered(input, _) => Some(input),
            _ => None,
        });
        let decoding = decoding_for(
            input,
            first_input.unwrap_or(input),
            &schema.handle,
            schema.with_own_choices(&settings.decoding),
        )?;

        let mut messages = Vec::new();
        for turn in &settings.earlier_turns {
            let answer = match turn {
                // An example is checked only now, because the client's options do not know the
                // type.
                EarlierTurn::Example(input, json) => {
                    Some(worked_answer(input, json, &schema.handle, &decoding)?)
                }
                _ => None,
            };
            messages.extend(turn.messages(answer.as_deref()).await?);
        }
        messages.push(Message::user(input.load().await?));
        // Earlier turns can have attachments too, and writing the request relies on this check.
        let mut parts = messages.iter().flat_map(|message| &message.parts);
        parts
            .try_for_each(|part| server.protocol().check_part(part))
            .map_err(|problem| Error::new(ErrorKind::InvalidInput, problem))?;
        let turns_of_fallback = match settings.store {
            Some(_) => client.turns_of_fallback().await?,
            None => Vec::new(),
        };
        Ok(Self {
            turns_of_fallback,
            client,
            schema,
            identity: identity.finish(),
            decoding,
            messages,
        })
    }

    pub fn model(&self, index: usize) -> &str {
        self.client.settings.models().nth(index).unwrap_or_default()
    }

    pub fn has_pdf(&self) -> bool {
        self.messages.iter().any(Message::has_pdf)
    }

    /// All of the user's words that are sent.
    pub fn texts(&self) -> Vec<Arc<str>> {
        let sent = self.messages.iter().flat_map(Message::secrets).cloned();
        sent.chain(self.client.settings.system.as_deref().map(Into::into))
            .collect()
    }

    fn behaviour(&self, model: &str) -> ModelBehaviour {
        if self.client.shared.backend.is_some() {
            // Nothing is known of it. It may well give all its text at once, after a long silence.
            return ModelBehaviour {
                is_shown_schema: false,
                reasons_silently: true,
                may_cut_numbers: true,
            };
        }
        let server = &self.client.shared.server;
        server
            .protocol()
            .behaviour(&server.base, model, &self.client.settings.parameters)
    }

    pub fn setup(&self, is_watched: bool, is_paced: bool) -> Setup {
        let Client { shared, settings } = &self.client;
        let parameters = &settings.parameters;
        let model = |name: &str| Model {
            name: name.to_owned(),
            is_silent: !parameters.streams() || self.behaviour(name).reasons_silently,
            // The catalogue says whether a tool may be forced, and what the token cap is called.
            needs_roster: self.client.is_router()
                && (parameters.mode == Mode::Tool
                    || (parameters.max_tokens.is_some() && shared.catalogue.knows(name))),
        };
        // A long number in the input shows whether the server has cut one short in the reply.
        let users_texts = self
            .messages
            .iter()
            .filter(|message| message.role == Role::User)
            .flat_map(Message::texts);
        let long_numbers = LongNumbers::new(
            users_texts.cloned().collect(),
            self.behaviour(&settings.model).may_cut_numbers,
        );
        Setup {
            models: settings.models().map(model).collect(),
            limits: settings.limits,
            output: self.schema.clone(),
            decoding: DecodeOptions {
                long_numbers: Some(long_numbers.into()),
                ..self.decoding.clone()
            },
            tool: (parameters.mode == Mode::Tool).then(|| self.schema.name().to_owned()),
            needs_finish_reason: parameters.heals,
            is_watched,
            hides_reasoning: parameters.hides_reasoning(),
            is_paced,
            has_fallback_client: settings.fallback_client.is_some(),
            secrets: Secrets {
                keys: self.client.credentials(),
                texts: self.texts(),
                schema: self.schema.schema().into(),
            },
            memory: shared.memory.clone(),
            task: self.identity,
            account: settings.key.as_ref().map_or(0, |key| key.account),
            seed: fastrand::u64(..),
        }
    }

    /// The setup of a call whose one attempt is the stored reply of `model`. It teaches the client nothing.
    pub fn replay_setup(&self, model: &str, is_watched: bool) -> Setup {
        let setup = self.setup(is_watched, false);
        Setup {
            models: vec![Model {
                name: printable(model, 120),
                is_silent: true,
                needs_roster: false,
            }],
            limits: Limits {
                max_attempts: 1,
                races: false,
                ..setup.limits
            },
            // The entry holds the answer as text, even if it came as a tool's call.
            tool: None,
            memory: Arc::default(),
            ..setup
        }
    }

    /// Lends the request for the attempt of `call` on `route` to `send`.
    pub fn with_request<R>(
        &self,
        call: &Call,
        model: &str,
        route: &Route,
        catalogue: &[Endpoint],
        send: impl FnOnce(&Request<'_>) -> R,
    ) -> R {
        let settings = &self.client.settings;
        let server = &self.client.shared.server;
        let mode = settings.parameters.mode;
        let rejection = call.rejection(route);
        let row_retry = rejection.and_then(|rejection| rejection.row_retry.as_deref());
        // A request for only the faulty rows has a schema of its own.
        let output = row_retry.map_or(&self.schema, |row_retry| &row_retry.schema);
        // These two modes send no schema, so the list is all that the model has to go by.
        let lists_fields = matches!(mode, Mode::JsonObject | Mode::Prompt)
            || settings
                .lists_fields
                .unwrap_or_else(|| !self.behaviour(model).is_shown_schema);
        let system = (!settings.omits_instructions).then(|| {
            prompt::system(
                settings.system.as_deref(),
                output,
                mode,
                lists_fields,
                settings.may_invent,
            )
        });

        // Two turns may follow the input: the model's reply with our complaint, or else a made-up
        // pair that only carries the parsed files.
        let exchange = match (rejection, call.parsed_files()) {
            (Some(rejection), _) => Some((
                rejection.reply.reply(),
                prompt::follow_up(rejection, settings.may_invent),
            )),
            (None, [_, ..]) => Some((prompt::FILES_READ, prompt::GO_ON.to_owned())),
            (None, []) => None,
        };
        let later = exchange.map(|(said, answer)| {
            let said = Message {
                parsed_files: call.parsed_files().to_vec(),
                ..Message::assistant(said)
            };
            [said, Message::user(vec![Part::Text(answer.into())])]
        });
        send(&Request {
            base: &server.base,
            model,
            system: system.as_deref(),
            messages: &self
                .messages
                .iter()
                .chain(later.iter().flatten())
                .collect::<Vec<_>>(),
            earlier: self.messages.len() - 1,
            output,
            parameters: &settings.parameters,
            route,
            catalogue,
            is_retry: !call.report().attempts.is_empty(),
        })
    }
}

/// The options for judging replies to `input`, with the source that its values must be in. In a follow-up,
/// `document` is the input with which the conversation began.
fn decoding_for(
    input: &Input,
    document: &Input,
    handle: &Handle,
    options: DecodeOptions,
) -> Result<DecodeOptions, Error> {
    if !UntypedDecoder::needs_source(handle) {
        return Ok(options);
    }
    let options = match (
        input.given_source().or_else(|| document.given_source()),
        &options.source,
    ) {
        // A source in the decode options gives way to `with_source`, but not to the input's own
        // text.
        (None, Some(_)) => options,
        (given, _) => options.with_source(given.or_else(|| document.implied_source())),
    };
    if options.source.is_none() {
        return Err(Error::invalid_options(
            "the type has `verbatim` or `Cited` values, which cannot be looked for in an attachment: give its text \
             with `.source(text)` on the request, or with `Input::with_source`",
        ));
    }
    UntypedDecoder::check(handle, &options)
        .map_err(|error| Error::new(error.kind().into(), error.to_string()))?;
    Ok(options)
}
