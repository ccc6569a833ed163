//! The other forms in which a request can be sent, if a server refuses the usual one.

/// A set of changes to a request. Each one removes or respells something that the client added, and
/// none drops what the user set. A call only records them, and the protocol carries them out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Adaptations(u16);

impl Adaptations {
    pub const NONE: Self = Self(0);
    // If a refusal calls for several changes, the lowest bit is tried first, so lesser changes come
    // first.
    /// Does not ask for the usage at the end of a stream.
    pub const NO_STREAM_OPTIONS: Self = Self(1);
    /// Sends a parameter under only the name that the user gave it.
    pub const NO_SYNONYMS: Self = Self(1 << 1);
    /// Sends the token cap under the other of its two names.
    pub const OTHER_TOKEN_CAP: Self = Self(1 << 2);
    /// Offers the tool without forcing the model to call it.
    pub const NO_FORCED_TOOL: Self = Self(1 << 3);
    /// Puts the system prompt at the start of the first message.
    pub const NO_SYSTEM_ROLE: Self = Self(1 << 4);
    /// Asks for the reply as one body.
    pub const NO_STREAM: Self = Self(1 << 5);
    /// Speaks Ollama's own protocol, since the server has turned out to be Ollama.
    pub const NATIVE_OLLAMA: Self = Self(1 << 6);
    /// Returns to the compatible protocol because a proxy hides Ollama's own, and checks each reply
    /// for signs of a cut prompt.
    pub const CHECKED_OLLAMA: Self = Self(1 << 7);
    /// Lowers the token cap that the client chose, by one step and then by another.
    pub const LOWER_CAP: Self = Self(1 << 8);
    pub const LOWEST_CAP: Self = Self(1 << 9);
    /// Lowers that cap because this call's prompt leaves no room for it. Later calls do not inherit this.
    pub const ROOM_FOR_PROMPT: Self = Self(1 << 10);
    /// Gives the effort of reasoning as a number of tokens, which is all that older models take.
    pub const REASONING_AS_BUDGET: Self = Self(1 << 11);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Adds `other` if `condition` holds.
    pub fn and_if(self, condition: bool, other: Self) -> Self {
        if condition { self.and(other) } else { self }
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether it has any of the changes in `other`.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The first change that is in both sets, or none.
    pub fn first_shared_with(self, other: Self) -> Self {
        let shared = self.0 & other.0;
        // This keeps only the lowest bit: 0b0110 gives 0b0010.
        Self(shared & shared.wrapping_neg())
    }
}
