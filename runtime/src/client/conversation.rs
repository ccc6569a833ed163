//! The turns that come before the input.

use std::fmt;

use super::input::Input;
use crate::api::message::Message;
use crate::call::error::Error;

/// An earlier turn of a conversation, for the option `conversation`.
#[derive(Clone)]
pub struct Turn(pub(super) EarlierTurn);

#[derive(Clone)]
pub(crate) enum EarlierTurn {
    User(Input),
    Assistant(String),
    /// A worked example's input, and the JSON of its answer.
    Example(Input, String),
    /// An earlier call's input, and the answer as the model wrote it.
    Answered(Input, String),
}

impl EarlierTurn {
    /// Its messages, with their files read. An `answer` is shown in place of the turn's own.
    pub(super) async fn messages(&self, answer: Option<&str>) -> Result<Vec<Message>, Error> {
        let (input, own_answer) = match self {
            Self::User(input) => (Some(input), None),
            Self::Assistant(text) => (None, Some(text.as_str())),
            Self::Example(input, text) | Self::Answered(input, text) => {
                (Some(input), Some(text.as_str()))
            }
        };
        let mut messages = Vec::new();
        if let Some(input) = input {
            messages.push(Message::user(input.load().await?));
        }
        messages.extend(answer.or(own_answer).map(Message::assistant));
        Ok(messages)
    }
}

impl Turn {
    /// What the user said.
    pub fn user(input: impl Into<Input>) -> Self {
        Self(EarlierTurn::User(input.into()))
    }

    /// What the model said, such as an earlier call's [`Report::answer`](crate::Report::answer).
    pub fn assistant(text: impl Into<String>) -> Self {
        Self(EarlierTurn::Assistant(text.into()))
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let EarlierTurn::User(_) = self.0 {
            "Turn::user(..)"
        } else {
            "Turn::assistant(..)"
        })
    }
}
