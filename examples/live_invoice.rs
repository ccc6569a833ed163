//! Redraws an invoice in the terminal as it streams: `live_invoice [MODEL]`.

mod common;

use std::time::Duration;

use console::Term;
use serde::Deserialize;
use strictly::testing::{FakeEndpoint, Reply};
use strictly::{Event, Partial, structured_output};

const TEXT: &str = "Mill Lane Tools bills you for 2 claw hammers at 14.50, 5 wood chisels at 8.20 and a tape measure at 6.00.";
const SCRIPT: &str = r#"{"seller":"Mill Lane Tools","lines":[{"article":"Claw hammer","quantity":2,"price":14.5},
{"article":"Wood chisel","quantity":5,"price":8.2},{"article":"Tape measure","quantity":1,"price":6}]}"#;

#[structured_output]
#[derive(Deserialize)]
#[allow(dead_code, reason = "it is read through its partial view")]
struct Invoice {
    /// Who sent the invoice.
    seller: String,
    /// What was bought.
    lines: Vec<Line>,
}

#[structured_output]
#[derive(Deserialize)]
#[allow(dead_code, reason = "it is read through its partial view")]
struct Line {
    /// The article's name.
    article: String,
    /// How many.
    quantity: u32,
    /// The price of one.
    price: f64,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let endpoint = FakeEndpoint::new(
        "Fake",
        Reply::text(SCRIPT).paced(3, Duration::from_millis(30)),
    );
    let (builder, _router) = common::real_or_fake(std::env::args().nth(1).as_deref(), [endpoint]);
    let mut stream = builder.build()?.extract::<Invoice>(TEXT).stream();

    let (terminal, mut rows) = (Term::stdout(), Vec::new());
    while let Some(event) = stream.next().await {
        let Event::Partial(invoice) = event? else {
            continue;
        };
        let drawn = std::mem::replace(&mut rows, draw(invoice)).len();
        if terminal.is_term() {
            terminal.clear_last_lines(drawn)?;
            rows.iter().try_for_each(|row| terminal.write_line(row))?;
        }
    }
    if !terminal.is_term() {
        println!("{}", rows.join("\n"));
    }
    Ok(())
}

fn draw(invoice: Partial<'_, Invoice>) -> Vec<String> {
    // A model's text could hold a terminal's escape codes.
    let text = |text: Partial<'_, String>| {
        text.text()
            .unwrap_or_default()
            .replace(char::is_control, " ")
    };
    let invoice = invoice.fields();
    let lines = invoice.lines.items().map(|line| {
        let (mark, line) = (if line.is_complete() { '✓' } else { '…' }, line.fields());
        let quantity = line
            .quantity
            .value()
            .map(|quantity| quantity.to_string())
            .unwrap_or_default();
        let price = line
            .price
            .value()
            .map(|price| format!("{price:.2}"))
            .unwrap_or_default();
        format!(
            "{mark} {:<30.30} {quantity:>4} {price:>10}",
            text(line.article)
        )
    });
    [format!("Invoice from {:.40}", text(invoice.seller))]
        .into_iter()
        .chain(lines)
        .collect()
}
