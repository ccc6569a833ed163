//! Every status, class, phrase and finish reason that is known, under a comment that names who sends it.
//!
//! The sources are recorded exchanges, the vendors' documentation and SDKs, and errors quoted in public
//! bug reports and code. A pattern is wider than the sentence that it came from, since wordings drift.

use std::ops::RangeInclusive;

use super::meaning::*;
use crate::call::adaptation::Adaptations;

/// Statuses. An error inside a 200 that has no code of its own counts as a 200.
type Statuses = &'static [RangeInclusive<u16>];
const ANY: Statuses = &[0..=999];
const REFUSALS: Statuses = &[200..=299, 400..=499];
const UNSTATED: Statuses = &[200..=299];
const NOT_FOUND: Statuses = &[404..=404, 410..=410];

/// An error with one of these statuses that meets the condition has this meaning.
pub(super) struct Row(pub Statuses, pub Condition, pub &'static Meaning);

pub(super) enum Condition {
    Always,
    /// One of these codes, types or reasons, in any letter case and with any separators.
    Class(&'static [&'static str]),
    /// A class that OpenRouter itself gives, and not one inside the provider's error that it passes on.
    RoutersClass(&'static str),
    /// A pattern in the server's own words, which ignores letter case.
    Words(&'static str),
    /// The first pattern, unless the second is there as well.
    WordsUnless(&'static str, &'static str),
    /// A pattern in the words of a router, or in those of any other server.
    RoutersWords(&'static str),
    ServersWords(&'static str),
    /// A key of the error's `metadata`.
    Metadata(&'static str),
    /// The server's own note, where the model's text would be.
    InPlaceOfGeneration(&'static str),
    /// The value of the header `x-should-retry`.
    ShouldRetry(bool),
    NoWords,
    NotJson,
    /// The error came inside a 200, so the request had been accepted.
    InsideSuccess,
}

use Condition::*;

/// The first row that fits decides. So a narrow condition comes before a wide one, and a bare
/// status comes last.
#[rustfmt::skip]
pub(super) const ERRORS: &[Row] = &[
    Row(&[300..=399], Always, &REDIRECT),

    // OpenRouter's own limits and rules.
    Row(ANY, Class(&["in_flight_budget_exhausted", "openrouter_in_flight_budget"]), &IN_FLIGHT),
    Row(ANY, RoutersClass("token_limit_exceeded"), &TOKEN_BUDGET),
    Row(&[403..=403], Metadata("reasons"), &FILTERED),
    Row(NOT_FOUND, Metadata("failed_routing_step"), &NO_ENDPOINT),
    Row(NOT_FOUND, RoutersWords("endpoint|provider"), &NO_ENDPOINT),

    // One generation went wrong. Such errors may quote it, so they come before all other phrases.
    // Groq, OpenRouter and OpenAI report a cut-off as an error.
    Row(ANY, InPlaceOfGeneration("max completion tokens reached before generating a valid document"), &CUT_OFF),
    Row(ANY, Class(&["max_tokens_exceeded"]), &CUT_OFF),
    Row(&[200..=299, 400..=400], WordsUnless(r"(max_\w*tokens|max \w+ tokens|output (token )?limit)[^.]*reached", "context|rate.?limit"), &CUT_OFF),
    // Groq.
    Row(ANY, Class(&["json_validate_failed", "tool_use_failed", "output_parse_failed"]), &BAD_SAMPLE),
    Row(ANY, Words(r"failed_generation|failed to (generate|validate) (valid )?json|failed to call a function|tool call validation failed"), &BAD_SAMPLE),
    // Bedrock ("Model produced invalid sequence"), llama.cpp, Ollama and TGI.
    Row(ANY, Words(r"model (has )?(produced|generated) (an? )?(invalid|malformed)|(invalid|malformed)[ _](model output|function_call\b)"), &BAD_SAMPLE),
    Row(ANY, Words(r"(failed to parse|(could|can) ?not parse|error parsing) (the )?(tool.call|model.{0,3}output|generated|input at pos)"), &BAD_SAMPLE),
    Row(ANY, Words(r"(generated (json|output|text)|model.{0,3}(output|response)) (\w+ )?(not|\w+n't) (valid|match|conform)"), &BAD_SAMPLE),

    // OpenAI and Anthropic. The names of the schema's fields follow, and may be any words.
    Row(REFUSALS, ServersWords(r"invalid (json )?schema"), &REJECTED),

    // OpenAI, Anthropic, OpenRouter and LiteLLM.
    Row(ANY, Class(&["insufficient_quota", "billing_error", "billing_not_active", "payment_required"]), &NO_CREDIT),
    Row(ANY, Class(&["billing_hard_limit_reached", "budget_exceeded"]), &SPENDING_LIMIT),
    // Anthropic's 400, DeepSeek's 402, and xAI's 403 or 429. Billing alone is no sign: Gemini's limit for a minute mentions it.
    Row(ANY, Words(r"(insufficient|not enough|out of|no( remaining)?|n.t have (any|enough)|all available) (account |prepaid )?(credits?|balance|funds)\b"), &NO_CREDIT),
    Row(ANY, Words(r"\b(balance|credits?) (is |are |has been |have been )?(too low|insufficient|not enough|depleted|exhausted|used up)"), &NO_CREDIT),
    // Alibaba's 400 for an unpaid bill.
    Row(ANY, Class(&["Arrearage"]), &NO_CREDIT),
    Row(REFUSALS, Words(r"account is in good standing"), &NO_CREDIT),
    // xAI, Anthropic, LiteLLM and OpenRouter.
    Row(REFUSALS, Words(r"(spend(ing)?|credit|billing( hard)?) (limit|cap)|specified (\w+ ){0,2}usage limit|budget (has been |limit )?exceeded"), &SPENDING_LIMIT),
    Row(&[403..=403], WordsUnless("limit exceeded", "rate.?limit"), &SPENDING_LIMIT),

    // OpenAI's 429 and Groq's 413 ("Request too large … on tokens per min"), Gemini's quota of 0, and Anthropic.
    Row(REFUSALS, Words(r"too large.*(per min|per day|\btp[md]\b)|quota exceeded.*limit: 0\b"), &OVER_WHOLE_LIMIT),
    Row(&[429..=429], ShouldRetry(false), &OVER_WHOLE_LIMIT),
    // Before the rows on length, since Bedrock's throttling says "Too many tokens".
    Row(&[429..=429], Always, &RATE_LIMIT),
    // OpenAI, Anthropic, Mistral, Together, Azure, Gemini and Bedrock.
    Row(ANY, Class(&["rate_limit_exceeded", "rate_limit_error", "rate_limited", "rate_limit", "RateLimitReached", "RESOURCE_EXHAUSTED", "ThrottlingException"]), &RATE_LIMIT),
    Row(ANY, Words(r"\brate[ -]limit(ed| exceeded| reached)|exceeded (\w+ ){0,3}rate limit|too many requests|too many tokens, please wait"), &RATE_LIMIT),

    // OpenAI, Groq, llama.cpp, Anthropic, OpenRouter and LiteLLM.
    Row(&[413..=413], Always, &TOO_LONG),
    Row(ANY, Class(&["context_length_exceeded", "exceed_context_size_error", "request_too_large", "payload_too_large", "string_too_long", "ContextWindowExceededError"]), &TOO_LONG),
    // OpenAI, DeepSeek, vLLM, SGLang, Mistral, Together, llama.cpp, LM Studio and Ollama. A cap that is too high by itself is no long prompt.
    Row(ANY, WordsUnless(r"context[ _-](length|window|size|limit|overflow)|\bn_ctx\b|(exceeds?|than|fit in(to)?) (the )?(\S+ )?context\b", r"max_\w*tokens.? must be less than|memory"), &TOO_LONG),
    // Anthropic, Bedrock and vLLM.
    Row(ANY, Words(r"\b(prompt|inputs?|request|messages?|conversation|payload)( \([^)]*\)| tokens?| length| size| body| entity)*( is| are| was)? too (long|large|big)"), &TOO_LONG),
    // Gemini, Vertex, SGLang and Qwen.
    Row(ANY, Words(r"\b(prompt|input)[ _](tokens?|length|size)\b[^.]*(exceed|(more|greater|longer) than|should be|supports up to)|prompt exceeds"), &TOO_LONG),
    // xAI, Groq, TGI, Kimi, Doubao and Bedrock.
    Row(ANY, Words(r"max(imum)? (allowed )?(prompt|input|message|sequence|model) (length|tokens)|reduce the length of|`inputs` (tokens|must have less)"), &TOO_LONG),
    Row(REFUSALS, WordsUnless(r"exceed\w* (\S+ ){0,3}token limit|token limit exceeded|too many (\w+ )?tokens", r"max_\w*tokens|output|schema"), &TOO_LONG),

    // OpenRouter, then Azure, LiteLLM, OpenAI, Anthropic and DeepSeek.
    Row(ANY, Class(&["refusal", "content_policy_violation"]), &DECLINED),
    Row(ANY, Class(&["content_filter", "ResponsibleAIPolicyViolation", "ContentPolicyViolationError"]), &FILTERED),
    Row(REFUSALS, Words(r"content (\w+ )?(policy|filter)|usage polic|(was|been|were) flagged|safety (system|filter|reasons)|prohibited.content|inappropriate content|content exists risk|blocked by (\w+ )?(guardrail|moderation|safety)"), &FILTERED),
    // OpenRouter, OpenAI and Gemini.
    Row(REFUSALS, Words(r"in your (region|country)|(location|territory) (is )?not supported"), &FORBIDDEN),

    // OpenAI, Cerebras, Gemini and Anthropic, then the 400s of Gemini and xAI, and Bedrock's 403.
    Row(ANY, Class(&["invalid_api_key", "wrong_api_key", "API_KEY_INVALID", "UNAUTHENTICATED", "authentication_error", "authentication"]), &BAD_KEY),
    Row(REFUSALS, Words(r"(invalid|incorrect|wrong|missing|expired|bad|no|a valid) (x-)?(api|access|auth\w*|subscription|bearer)[ _-]?(key|token)|invalid (\w+ )?credentials|authentication failed"), &BAD_KEY),
    Row(REFUSALS, Words(r"(api[ _-]?key|security token)( \S+){0,6} (not valid|invalid|incorrect|expired|revoked|disabled|leaked|not found|missing)"), &BAD_KEY),
    // Anthropic's 400 for an account that is closed.
    Row(REFUSALS, Words(r"(organi[sz]ation|account) (has been|is|was) (disabled|deactivated|suspended)"), &BAD_KEY),
    Row(&[401..=401], Always, &BAD_KEY),
    Row(&[402..=402], Always, &NO_CREDIT),

    // OpenAI, Groq, Mistral, Together and Azure.
    Row(ANY, Class(&["model_not_found", "model_decommissioned", "invalid_model", "unknown_model", "model_not_available", "DeploymentNotFound"]), &NO_MODEL),
    // OpenRouter, Mistral, LiteLLM, DeepSeek, Bedrock, Together and LM Studio.
    Row(REFUSALS, WordsUnless(r"(not a valid|invalid|unknown|unsupported|no such) model\b|supported (api )?model names|model (identifier|name|id) is invalid|access (to (the )?|non-serverless )model|no models? loaded", r"model (param|input|arg|option)"), &NO_MODEL),
    // OpenAI, vLLM, Ollama, Gemini, Fireworks and Groq.
    Row(REFUSALS, Words(r"\bmodels?\b\S*( \S+){0,2}( is| was| has been)? (not found|(does ?)?n.t exist|decommissioned|retired|discontinued|no longer (available|exists|served))"), &NO_MODEL),

    // A 404 in words of its own is about the model, such as one that has been retired. Web frameworks say less.
    Row(NOT_FOUND, Class(&["image_not_found"]), &BAD_REQUEST),
    Row(NOT_FOUND, NoWords, &NO_PATH),
    Row(NOT_FOUND, WordsUnless(r"^\W*(404\W*)?((page|file|resource) )?not found\W*$|\b(url|path|route|endpoint)\b|\bpost\W+/", r"\bmodel\b"), &NO_PATH_OR_MODEL),
    Row(NOT_FOUND, Always, &NO_MODEL),
    Row(&[403..=403], Always, &FORBIDDEN),

    // Anthropic, Groq, OpenAI and Ollama refuse the schema or the answer's format. llama.cpp does so with a 500.
    Row(&[400..=400, 422..=422], ServersWords(r"schema|grammar|response.?format|structured.output|json.(mode|object)|support (tools|tool use|function call)"), &REJECTED),
    Row(ANY, ServersWords(r"failed to (parse|compile|convert) (the )?(json )?(grammar|schema)|schema conversion failed"), &REJECTED),

    // Anthropic's and OpenAI's SDKs retry 408 and 409, and let the header overrule any status.
    // 424 is Bedrock's failed model, 498 Groq's lack of capacity, and 499 a request that a proxy gave up.
    Row(&[500..=599], ShouldRetry(false), &LASTING_FAILURE),
    Row(ANY, ShouldRetry(true), &OUTAGE),
    Row(&[408..=409, 424..=425, 498..=499], Always, &OUTAGE),
    Row(UNSTATED, Class(&["invalid_request_error", "invalid_request", "INVALID_ARGUMENT", "BadRequestError"]), &REJECTED),
    Row(&[400..=499], InsideSuccess, &REJECTED),
    Row(&[400..=499], Always, &BAD_REQUEST),
    Row(ANY, NotJson, &NOT_JSON),
    Row(ANY, Always, &OUTAGE),
];

/// A change to the request, and the refusals that call for it. The patterns are looked for in the error's
/// words, its classes and the parameters that it names.
pub(super) struct AdaptationTrigger {
    pub adaptation: Adaptations,
    pub subject: &'static str,
    /// With this, the complaint is about something else.
    pub unless: Option<&'static str>,
}

/// A server's failure may mention the stream in passing, so it calls for a change only if it has these words too.
pub(super) const LACKS_SUPPORT: &str = r"support|implemented|not (allowed|permitted)|must alternate|template|jinja|(unknown|unexpected|unrecognized) (\w+ )?(param|field|arg|role)";

#[rustfmt::skip]
pub(super) const ADAPTATION_TRIGGERS: &[AdaptationTrigger] = &[
    // Azure ("Unknown parameter"), and Mistral, which names it only in `loc`.
    AdaptationTrigger { adaptation: Adaptations::NO_STREAM_OPTIONS, subject: r"stream.?options|include.?usage", unless: None },
    // Any server that refuses unknown fields, as OpenAI and Fireworks do.
    AdaptationTrigger { adaptation: Adaptations::NO_SYNONYMS, subject: r"repeat_penalty", unless: None },
    // OpenAI's reasoning models want the newer name, and Mistral the older.
    AdaptationTrigger {
        adaptation: Adaptations::OTHER_TOKEN_CAP,
        subject: r"max_(completion_)?tokens",
        unless: Some(r"too (large|big|high|small|low)|at (most|least)|(less|greater|more|larger|smaller|higher|lower)[ _]than|range|between|exceed|minimum|maximum|above|below|up to|[<>]=? ?\d|positive|negative|integer|(invalid|unsupported)[ _](\S+ )?value|must be|limit(ed)? (is|of|to)"),
    },
    // Anthropic ("max_tokens: 32000 > 8192, which is the maximum allowed"), and gateways to other models.
    AdaptationTrigger { adaptation: Adaptations::LOWER_CAP.and(Adaptations::LOWEST_CAP), subject: r"max_\w*tokens|(output|completion) tokens|maximum tokens", unless: Some(r"budget") },
    // Anthropic's models before 4.6, and Gemini's before 3.
    AdaptationTrigger { adaptation: Adaptations::REASONING_AS_BUDGET, subject: r"\badaptive\b|effort\W+(param|extra inputs|is not)|thinking.?level\W+is not", unless: None },
    // DeepSeek and Anthropic while they reason, Bedrock, vLLM, OpenRouter, and Gemini's `ANY` mode.
    AdaptationTrigger { adaptation: Adaptations::NO_FORCED_TOOL, subject: r"tool.?choice|forc\w+ (\w+ )?(tool|function)|function.?calling.?(config|mode)|only named tools", unless: None },
    // OpenAI's o1-mini, Gemma on Gemini, and the chat templates that vLLM, llama.cpp and LM Studio run.
    AdaptationTrigger {
        adaptation: Adaptations::NO_SYSTEM_ROLE,
        subject: r#"\broles?\b|(system|developer)\W?[ _]?(message|prompt|instruction|turn)|['"`]system['"`]|must alternate|(chat|prompt)[ _]template|template ?error|jinja"#,
        unless: Some(r"invalid (json )?schema|\biam\b"),
    },
    // OpenAI ("must be verified to stream"), Groq with a schema, and Bedrock with tools.
    AdaptationTrigger { adaptation: Adaptations::NO_STREAM, subject: r"\bstream(ing|ed|s)?\b|\bstream(ing)?_(not|unsupported)", unless: Some(r"invalid (json )?schema") },
];

/// An error about length has these words if the token cap counts towards it. Anthropic and vLLM send such errors.
pub(super) const COUNTS_CAP: &str =
    r"max_\w*tokens|(output|completion) tokens|(in|for) the (output|completion)";

/// Parts of finish reasons, in lower case and without separators. The first row with a part of the reason decides.
#[rustfmt::skip]
pub(crate) const FINISHES: &[(&[&str], &Meaning)] = &[
    // OpenAI and Mistral (`model_length`), Anthropic and Gemini.
    (&["length", "maxtoken", "maxoutput", "maxcompletion", "tokenlimit", "contextwindow", "contextlimit", "continuation", "truncat"], &CUT_OFF),
    // Gemini and Bedrock (`MALFORMED_FUNCTION_CALL`, `malformed_model_output`), and Anthropic.
    (&["malformed", "unexpectedtoolcall", "toomanytoolcalls", "schemaenforcementfailed"], &MALFORMED),
    // vLLM.
    (&["repetition"], &LOOP),
    // OpenAI, Bedrock and Anthropic. Gemini's compatible endpoint says `content_filter: PROHIBITED_CONTENT`.
    (&["contentfilter", "refus"], &DECLINED),
    // Gemini, whose reasons for images have `IMAGE_` in front, then Bedrock and GLM.
    (&["safety", "recitation", "language", "block", "prohibited", "spii", "escalation", "modelarmor", "jailbreak"], &FILTERED),
    (&["guardrail", "sensitive", "filter", "moderat"], &FILTERED),
    // Gemini.
    (&["puplimited"], &NO_ACCESS),
    (&["missingthoughtsignature"], &REJECTED),
    (&["imageother", "noimage"], &MALFORMED),
    // OpenRouter and Mistral, vLLM and SGLang, DeepSeek, and Anthropic.
    (&["error", "fail", "abort", "cancel", "interrupt", "timeout", "incomplete", "insufficientsystemresource", "pauseturn"], &ABORTED),
];
