//! Puts an engine of your own behind a client. This one is only a rule: it takes the capitalised words for names.

use strictly::backend::{Backend, Ending, Failure, Output, Request};
use strictly::{Cited, Client};

struct Capitals;

impl Backend for Capitals {
    async fn generate(&self, request: Request, output: Output) -> Result<Ending, Failure> {
        // A real engine would also be given `request.system`, and be constrained by `request.schema.schema()`.
        let text = request.messages[0].text();
        let words = text.split(|character: char| !character.is_alphanumeric());
        let names = words.filter(|word| word.starts_with(char::is_uppercase));
        let rows: Vec<_> = names
            .map(|name| serde_json::json!({"quote": name, "value": name.to_uppercase()}))
            .collect();
        output.text(serde_json::to_string(&serde_json::json!({"value": rows}))?);
        Ok(Ending::Complete)
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let client = Client::builder("capitals").backend(Capitals).build()?;
    for name in client
        .extract::<Vec<Cited<String>>>("from Oslo to Lima, and back to Oslo")
        .await?
    {
        println!("{} at bytes {:?}", name.value, name.span);
    }
    Ok(())
}
