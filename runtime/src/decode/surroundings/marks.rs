//! The markup that models are known to write. All of it is matched in any letter case.

/// One way to mark reasoning.
#[derive(PartialEq)]
pub(super) struct Notation {
    pub opening: &'static str,
    pub closing: &'static str,
}

const fn between(opening: &'static str, closing: &'static str) -> Notation {
    Notation { opening, closing }
}

/// gpt-oss writes each channel as a message of its own.
const CHANNELS: Notation = between("<|channel|>analysis", "<|channel|>final");

static REASONING: &[Notation] = &[
    between("<think>", "</think>"),
    between("<thinking>", "</thinking>"),
    between("<thought>", "</thought>"),
    between("<thoughts>", "</thoughts>"),
    between("<reason>", "</reason>"),
    between("<reasoning>", "</reasoning>"),
    between("<reflection>", "</reflection>"),
    between("<analysis>", "</analysis>"),
    between("<scratchpad>", "</scratchpad>"),
    between("<scratch_pad>", "</scratch_pad>"),
    between("<inner_monologue>", "</inner_monologue>"),
    between("<seed:think>", "</seed:think>"),
    between("<mm:think>", "</mm:think>"),
    between("[think]", "[/think]"),
    between("[thinking]", "[/thinking]"),
    between("◁think▷", "◁/think▷"),
    between("<|begin_of_thought|>", "<|end_of_thought|>"),
    between("<|start_thinking|>", "<|end_thinking|>"),
    between("<|inner_prefix|>", "<|inner_suffix|>"),
    between("<|channel>thought", "<channel|>"),
    CHANNELS,
    // What is left of gpt-oss's channels when a server drops the special tokens.
    between("assistantanalysis", "assistantfinal"),
];

/// The tags that are known to hold an answer, each with its closing tag.
pub(super) const ANSWER_TAGS: &[(&str, &str)] = &[
    ("<answer>", "</answer>"),
    ("<final_answer>", "</final_answer>"),
    ("<final>", "</final>"),
    ("<json>", "</json>"),
    ("<output>", "</output>"),
    ("<response>", "</response>"),
    ("<result>", "</result>"),
    ("<solution>", "</solution>"),
    ("<tool_call>", "</tool_call>"),
    ("<function_call>", "</function_call>"),
    ("[answer]", "[/answer]"),
    ("[json]", "[/json]"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|begin_of_box|>", "<|end_of_box|>"),
    ("<|start_response|>", "<|end_response|>"),
];

/// Tokens that begin the model's message, and that nothing closes.
pub(super) const HEADERS: &[&str] = &[
    "<|start|>assistant",
    "<|im_start|>assistant",
    "<|assistant|>",
    "<|constrain|>json",
    "<|message|>",
    "<|python_tag|>",
    "[tool_calls]",
];

pub(super) const ENDS_OF_TURN: &[&str] = &[
    "</s>",
    "<eos>",
    "<end_of_turn>",
    "<turn|>",
    "<|call|>",
    "<|end|>",
    "<|end_of_text|>",
    "<|end_of_turn_token|>",
    "<|endoftext|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eot_id|>",
    "<|im_end|>",
    "<|return|>",
    "<｜end▁of▁sentence｜>",
];

/// The languages that a fence around an answer may name. Any other, such as `thinking`, marks a draft.
pub(super) const FENCE_LANGUAGES: &[&str] = &[
    "",
    "json",
    "jsonc",
    "json5",
    "jsonl",
    "js",
    "javascript",
    "python",
    "text",
    "txt",
    "plaintext",
    "tool_call",
];

/// The text so far ends too early to tell what stands here.
pub(super) struct Undecided;

pub(super) enum Mark {
    Opening(&'static Notation),
    Closing(&'static Notation),
}

/// Whether a mark of reasoning can begin with `byte`.
#[inline]
pub(super) fn may_begin(byte: u8) -> bool {
    matches!(byte, b'<' | b'[' | b'a' | b'A') || byte == "◁".as_bytes()[0]
}

/// The text from some byte on.
#[derive(Clone, Copy)]
pub(super) struct Ahead<'a> {
    pub bytes: &'a [u8],
    /// No more will come.
    pub is_whole: bool,
}

impl Ahead<'_> {
    /// Whether the text begins with `word`, which must be in lower case.
    pub fn begins_with(self, word: &str) -> Result<bool, Undecided> {
        let agrees = self
            .bytes
            .iter()
            .zip(word.as_bytes())
            .all(|(byte, wanted)| byte.to_ascii_lowercase() == *wanted);
        let is_short = self.bytes.len() < word.len();
        // `<thi` may still become `<think>`.
        if agrees && is_short && !self.is_whole {
            Err(Undecided)
        } else {
            Ok(agrees && !is_short)
        }
    }

    /// The mark of reasoning that stands here, and its length.
    pub fn mark(self) -> Result<Option<(Mark, usize)>, Undecided> {
        // The letter `a` is common in prose, and begins only one notation.
        if self.bytes[0].is_ascii_alphabetic() && !self.begins_with("assistant")? {
            return Ok(None);
        }
        for notation in REASONING {
            if self.begins_with(notation.opening)? {
                return Ok(Some((Mark::Opening(notation), notation.opening.len())));
            }
            if self.begins_with(notation.closing)? {
                return Ok(Some((Mark::Closing(notation), notation.closing.len())));
            }
        }
        Ok(None)
    }

    /// The length of the mark that stands here, if it ends reasoning that was opened in `notation`.
    pub fn end_of(self, notation: &Notation) -> Result<Option<usize>, Undecided> {
        // Other models end their turn with this token, so it closes only a channel that was opened.
        const END_OF_MESSAGE: &str = "<|end|>";
        if self.begins_with(END_OF_MESSAGE)? && *notation == CHANNELS {
            return Ok(Some(END_OF_MESSAGE.len()));
        }
        Ok(self
            .begins_with(notation.closing)?
            .then_some(notation.closing.len()))
    }
}

pub(super) fn strip_prefix<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_at_checked(mark.len())
        .filter(|(head, _)| head.eq_ignore_ascii_case(mark))
        .map(|(_, rest)| rest)
}

pub(super) fn strip_suffix<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    let (rest, tail) = text.split_at_checked(text.len().checked_sub(mark.len())?)?;
    tail.eq_ignore_ascii_case(mark).then_some(rest)
}
