//! What a server says during an attempt, in terms that hold for every protocol.

use super::failure::Failure;
use super::report::Usage;

pub(crate) enum Piece<'a> {
    Status(u16),
    /// The server's own name for this generation.
    Id(&'a str),
    /// The model that runs.
    Model(&'a str),
    /// The provider's display name.
    Provider(&'a str),
    Text(&'a str),
    /// More of the tool call number `index`. Only the first piece of a call need have its name.
    ToolCall {
        index: usize,
        name: Option<&'a str>,
        arguments: &'a str,
    },
    Reasoning(&'a str),
    /// Reasoning that is encrypted, or output in a field that has no meaning for us. It is progress.
    OtherOutput(&'a str),
    Refusal(&'a str),
    /// The JSON of a file that the server has parsed. A retry sends it back, to spare a second fee.
    ParsedFile(&'a str),
    Usage(Usage),
    /// US dollars.
    Cost(f64),
    /// The model has stopped, and the server says why. `failure` is set if that reason is a bad one.
    Finish {
        word: &'a str,
        failure: Option<Failure>,
    },
    /// The protocol's own mark that nothing more will come.
    EndMark,
    /// The attempt has failed. `body` is the server's text, if it sent any.
    Failed {
        failure: Failure,
        body: &'a str,
    },
}
