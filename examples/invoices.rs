//! Reads invoices from PDFs, and checks that their lines add up: `invoices MODEL FILE...`.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use strictly::{Attachment, Client, Error, Input, PdfEngine, structured_output};

/// A supplier's invoice.
#[structured_output]
#[derive(Debug, Deserialize, Serialize)]
#[strictly(validate = Self::adds_up)]
struct Invoice {
    /// The invoice number, copied exactly.
    number: String,
    /// The date of issue.
    issued: jiff::civil::Date,
    /// The date by which it must be paid, if stated.
    due: Option<jiff::civil::Date>,
    /// Every charge, with tax and shipping as lines of their own.
    #[strictly(min_items = 1)]
    lines: Vec<Line>,
    /// The amount due.
    total: Decimal,
}

#[structured_output]
#[derive(Debug, Deserialize, Serialize)]
struct Line {
    /// What is charged for.
    description: String,
    /// The line's amount; negative for a discount.
    amount: Decimal,
}

impl Invoice {
    fn adds_up(&self) -> Result<(), &'static str> {
        let sum = self
            .lines
            .iter()
            .try_fold(Decimal::ZERO, |sum, line| sum.checked_add(line.amount));
        if sum == Some(self.total) {
            Ok(())
        } else {
            Err("the lines do not add up to the total")
        }
    }
}

async fn read(client: &Client, pdf: Attachment) -> Result<Invoice, Error> {
    client
        .extract(Input::from("Read this invoice.").and(pdf))
        .pdf_engine(PdfEngine::CloudflareAi)
        .await
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((model, paths @ [_, ..])) = arguments.split_first() else {
        anyhow::bail!("usage: invoices MODEL FILE...")
    };
    let (client, mut failed) = (Client::new(model)?, 0);
    for path in paths {
        match read(&client, Attachment::path(path)).await {
            Ok(invoice) => println!("{}", serde_json::to_string(&invoice)?),
            Err(error) => {
                eprintln!("{path:?} needs a person: {error}");
                failed += 1;
            }
        }
    }
    anyhow::ensure!(
        failed == 0,
        "{failed} of {} invoices were not read",
        paths.len()
    );
    Ok(())
}

#[tokio::test]
async fn a_misread_total_is_asked_for_again() {
    use strictly::testing::{FakeRouter, Reply};

    let invoice = |total| {
        let lines = serde_json::json!([{"description": "Hammer", "amount": "0.10"}, {"description": "Tax", "amount": "0.20"}]);
        Reply::json(
            serde_json::json!({"number": "7", "issued": "2030-03-14", "due": null, "lines": lines, "total": total}),
        )
    };
    let router = FakeRouter::replying([invoice("0.80"), invoice("0.30")]);
    assert_eq!(
        read(&router.client(), Attachment::bytes("%PDF-1.7"))
            .await
            .unwrap()
            .total,
        Decimal::new(30, 2)
    );
    assert!(
        router.requests()[1]
            .last_message()
            .contains("do not add up")
    );
}
