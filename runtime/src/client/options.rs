//! The options that can be set on a client and on each kind of request.

/// Defines setters on a type that has `fn settings_mut(&mut self) -> &mut Settings`.
macro_rules! setters {
    ($settings:ident; $($(#[$doc:meta])+ fn $name:ident($($argument:ident: $type:ty),*) $body:block)+) => {$(
        $(#[$doc])+
        pub fn $name(mut self, $($argument: $type),*) -> Self {
            let $settings = self.settings_mut();
            $body;
            self
        }
    )+};
}
pub(crate) use setters;

/// The options of a builder whose calls try again when an attempt fails.
macro_rules! request_options {
    () => {
        $crate::client::options::attempt_options!();
        $crate::client::options::setters! { settings;
            /// Keeps each accepted reply, and gives it again for the same request without sending anything.
            fn store(store: $crate::Store) { settings.store = Some(store) }
            /// Names a client that takes over once this one's models have failed, such as one for
            /// another vendor.
            ///
            /// It gets the same question within the same deadline, and keeps its own key, models
            /// and mode. `deadline`, `ask_again`, `allow_invention`, `decode_options` and `store`
            /// hold for the whole call, so it is an error to set one of them only on the fallback.
            fn fallback_client(client: $crate::Client) { settings.fallback_client = Some(client.into()) }
            /// Names the models that take over, in order, once a model has used up its attempts or
            /// providers.
            fn fallback_models(models: impl IntoIterator<Item = impl Into<String>>) {
                settings.fallback_models = models.into_iter().map(Into::into).collect()
            }
            /// The most requests to one model in a call: 4 by default. A request that the server refuses
            /// only for its form, and that is sent again in another, does not count.
            fn max_attempts(attempts: usize) { settings.limits.max_attempts = attempts }
            /// With `false`, the first reply with wrong values ends the call, and the error holds it.
            fn ask_again(enabled: bool) {
                settings.whole_call_options.insert("ask_again");
                settings.limits.asks_again = enabled
            }
            /// Whether a silence starts a rival attempt while the first stays open. It is on by default.
            /// Rivals that lose are paid for, and are held to about one for every ten calls.
            fn race_on_silence(enabled: bool) { settings.limits.races = enabled }
            /// How long later calls avoid a provider that was found at fault: 5 minutes by default.
            /// Zero turns that off.
            fn avoid_faulty_providers_for(time: std::time::Duration) { settings.limits.avoids_for = time }
        }
    };
}
pub(crate) use request_options;

/// The options that every builder has, because they hold for a single attempt too.
macro_rules! attempt_options {
    () => {
        $crate::client::options::setters! { settings;
            /// Sets the key, in place of the client's or the one from the environment. Requests
            /// with different keys share connections and what is known of providers, but never one
            /// account's limits.
            fn api_key(key: impl Into<String>) { settings.set_key(&key.into()) }
            /// The model to ask first.
            fn model(model: impl Into<String>) { settings.model = model.into() }

            /// Sets your own instructions, which go before the client's in the system prompt.
            fn system(prompt: impl Into<String>) { settings.system = Some(prompt.into()) }
            /// Adds an earlier message from the user.
            fn user_message(input: impl Into<$crate::Input>) {
                settings.add_turns([$crate::Turn::user(input)])
            }
            /// Adds an earlier message from the model.
            fn assistant_message(text: impl Into<String>) {
                settings.add_turns([$crate::Turn::assistant(text)])
            }
            /// Adds the earlier turns of a conversation, in order.
            fn conversation(turns: impl IntoIterator<Item = $crate::Turn>) { settings.add_turns(turns) }
            /// With `true`, the model is not told to report what the source says and never to invent a value.
            /// It is for tasks that generate rather than extract.
            fn allow_invention(allowed: bool) {
                settings.whole_call_options.insert("allow_invention");
                settings.may_invent = allowed
            }
            /// Adds a worked example. Its answer is checked against the type before anything is sent.
            fn example(input: impl Into<$crate::Input>, answer: impl serde::Serialize) {
                settings.add_example(input.into(), answer)
            }
            /// Whether the system prompt lists the fields and their descriptions.
            ///
            /// By default it does, except for OpenAI's, Anthropic's and Gemini's own models, which
            /// are shown the schema. Modes that send no schema always list them.
            fn field_list(include: bool) { settings.lists_fields = Some(include) }
            /// How the model is told the schema. The client never changes it by itself.
            fn mode(mode: $crate::Mode) { settings.parameters.mode = mode }
            /// Gives the labels for fields with `#[strictly(choices = "..")]`. A list replaces an
            /// earlier one of the same name.
            fn choices(choices: &$crate::Choices) { settings.decoding.choices.extend(choices) }
            /// The limits on a reply, and whether it may be repaired.
            fn decode_options(options: $crate::DecodeOptions) {
                settings.whole_call_options.insert("decode_options");
                let mut choices = settings.choices().clone();
                choices.extend(&options.choices);
                settings.decoding = options.choices(&choices)
            }

            /// Sets which of OpenRouter's providers may serve the request. What `routing` leaves
            /// unset stays as it was. It is an error for any other server.
            fn routing(routing: $crate::Routing) { settings.parameters.routing.overlay(routing) }
            /// Allows only this provider (`deepinfra`) or endpoint (`deepinfra/fp4`) of
            /// OpenRouter's. It is an error for any other server.
            fn pin(provider: impl Into<String>) { settings.parameters.routing.overlay($crate::Routing::new().pin(provider)) }

            /// The sampling temperature, from 0 to 2. Like every parameter, it rules out endpoints that lack it.
            fn temperature(temperature: f64) { settings.set_number("temperature", temperature) }
            /// Samples from the likeliest tokens that add up to this probability.
            fn top_p(probability: f64) { settings.set_number("top_p", probability) }
            /// Samples from this many of the likeliest tokens.
            fn top_k(count: u32) { settings.set_field("top_k", count) }
            /// Drops tokens that are less likely than this share of the likeliest.
            fn min_p(share: f64) { settings.set_number("min_p", share) }
            /// Discourages tokens by how often they have appeared.
            fn frequency_penalty(penalty: f64) { settings.set_number("frequency_penalty", penalty) }
            /// Discourages tokens that have appeared at all.
            fn presence_penalty(penalty: f64) { settings.set_number("presence_penalty", penalty) }
            /// Discourages repetition; 1 is neutral.
            fn repetition_penalty(penalty: f64) { settings.set_number("repetition_penalty", penalty) }
            /// Asks for repeatable sampling.
            fn seed(seed: i64) { settings.set_field("seed", seed) }
            /// The most tokens of output, with reasoning. It is sent under the name that the endpoints know.
            fn max_tokens(tokens: u32) { settings.parameters.max_tokens = Some(tokens) }
            /// Sets how much the model reasons. A form that the protocol does not have is an error.
            fn reasoning(reasoning: $crate::Reasoning) { settings.parameters.reasoning = Some(reasoning) }
            /// Asks Anthropic and OpenRouter to cache what comes before the input: the system prompt, worked
            /// examples and earlier turns. It is off by default, since writing to the cache costs extra. The other
            /// protocols cache by themselves, whatever this is. `Usage::cached_tokens` shows the effect.
            fn cache_prompt(enabled: bool) { settings.parameters.caches_prompt = enabled }
            /// Sets any other field of the request's body. A field that the client controls is an
            /// error.
            fn extra_field(name: &str, value: impl serde::Serialize) { settings.set_field(name, value) }

            /// Chooses how OpenRouter reads PDFs. It is an error for any other server.
            fn pdf_engine(engine: $crate::PdfEngine) { settings.parameters.pdf_engine = Some(engine) }
            /// Lets OpenRouter mend broken JSON, which turns streaming off. Off by default, because
            /// it can close a reply that was cut off.
            fn response_healing(enabled: bool) { settings.parameters.heals = enabled }
            /// Lets OpenRouter drop the middle of a prompt that is too long. Off by default.
            fn context_compression(enabled: bool) { settings.parameters.compresses = enabled }
            /// Sends the two headers that credit your app in OpenRouter's rankings.
            fn attribution(url: &str, title: &str) {
                settings.set_header("http-referer", url);
                settings.set_header("x-openrouter-title", title)
            }
            /// Sends any other header. One that carries a key is an error: use `api_key` for that.
            fn header(name: &str, value: &str) { settings.set_header(name, value) }

            /// Whether replies are streamed on the wire, even for a plain `.await`. On by default,
            /// because only a stream tells a hang from a long answer.
            fn stream_on_wire(enabled: bool) { settings.parameters.is_unstreamed = !enabled }
            /// Ends an attempt after this long a silence before the answer begins: 180 s by default.
            /// Reasoning counts as progress, and keep-alives do not. The default does not apply to a
            /// model that reasons in silence, or without streaming.
            fn first_token_timeout(limit: std::time::Duration) { settings.limits.first_token_timeout = Some(limit) }
            /// Ends an attempt after this long a silence once the answer has begun: 180 s by default.
            fn stall_timeout(limit: std::time::Duration) { settings.limits.stall_timeout = limit }
            /// The longest time for one call, with all its attempts: 10 minutes by default.
            fn deadline(limit: std::time::Duration) {
                settings.whole_call_options.insert("deadline");
                settings.limits.deadline = limit
            }
            /// Sets the longest pause after the first rate limit or outage: 500 ms by default. It
            /// doubles with each further one, up to 30 s.
            fn backoff(first: std::time::Duration) { settings.limits.backoff = first }

            /// Calls `observe` with each attempt as it ends, such as to meter costs. It also hears of
            /// the attempts that are open when a call is dropped. A request's callbacks add to the client's.
            fn on_attempt(observe: impl Fn(&$crate::Attempt) + Send + Sync + 'static) {
                settings.observers.push(std::sync::Arc::new(observe))
            }
        }
    };
}
pub(crate) use attempt_options;
