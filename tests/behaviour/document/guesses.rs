//! Rows whose words also occur outside any row, so that their spans are guesses.

use fastrand::Rng;
use serde::de::DeserializeOwned;
use strictly::{ErrorKind, StructuredOutput};

use super::*;

#[structured_output]
#[derive(Debug, Serialize, Deserialize)]
struct ByName {
    /// Who is paid.
    #[strictly(verbatim)]
    name: String,
    /// How much.
    sum: u8,
}

#[structured_output]
#[derive(Debug, Serialize, Deserialize)]
struct ByBoth {
    /// Who is paid.
    #[strictly(verbatim)]
    name: String,
    /// How much.
    #[strictly(verbatim)]
    sum: u8,
}

/// Every whole "Pay NAME [..] sum N end", in order.
fn payments(piece: &str) -> Vec<Value> {
    let row = |rest: &str| {
        let (row, _) = rest.split_once(" end")?;
        let sum: u8 = row.rsplit(' ').next()?.parse().ok()?;
        Some(json!({"name": row.split(' ').next(), "sum": sum}))
    };
    piece.split("Pay ").skip(1).filter_map(row).collect()
}

/// Payments to some of `names`, with mentions of the first two between them.
fn document(random: &mut Rng, names: &[&str], bytes: usize) -> String {
    let end = ["\n", "\r\n", ". ", "\n\n"][random.usize(..4)];
    let mut text = String::new();
    while text.len() < bytes {
        let (name, sum) = (names[random.usize(..names.len())], random.u8(1..4));
        let filler = "blah ".repeat(random.usize(..10));
        text += &format!("Pay {name} {filler}sum {sum} end{end}");
        if random.u8(..3) == 0 {
            text += &format!("We met {} at noon{end}", names[random.usize(..2)]);
        }
        if random.u8(..20) == 0 {
            text += &format!("{}{end}", "lorem ipsum ".repeat(random.usize(1..20)));
        }
    }
    text
}

async fn sweep<Row>(router: FakeRouter, sizes: std::ops::Range<usize>)
where
    Row: StructuredOutput + DeserializeOwned + Serialize + Send + 'static,
{
    let client = router.client();
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let names = &["Ann", "Bob", "Zoë"][..random.usize(2..=3)];
        let text = document(&mut random, names, 3000);
        let size = random.usize(sizes.clone());
        let request = client.extract_all::<Row>(&text).piece_size(size);
        let rows = request.overlap(random.usize(40..=size / 2)).await;
        let rows = rows.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(json!(rows), json!(payments(&text)), "seed {seed}");
    }
}

const SEEDS: u64 = 12;

#[tokio::test]
async fn each_row_comes_once_and_in_order_if_only_its_name_is_quoted() {
    sweep::<ByName>(model(payments), 200..900).await;
}

#[tokio::test]
async fn or_its_sum_too() {
    sweep::<ByBoth>(model(payments), 200..900).await;
}

#[tokio::test]
async fn also_when_pieces_are_halved() {
    let router = replying(|request| match piece_of(request) {
        piece if piece.len() > 1200 => list(payments(piece)).truncated(),
        piece => list(payments(piece)),
    });
    sweep::<ByName>(router, 600..1200).await;
}

#[tokio::test]
async fn a_row_at_a_sure_place_joins_the_lists_without_a_request() {
    let block = |n| format!("Pay Ann sum 1 end\nWe met Ann at noon\nPay N{n}x sum 2 end\n");
    let text: String = (0..60).map(block).collect();
    let router = model(payments);
    let request = router.client().extract_all::<ByName>(&text).piece_size(600);
    let reading = request.with_report().await.unwrap();
    let rows = Vec::from_iter(reading.rows.iter().map(|row| &row.value));
    assert_eq!(json!(rows), json!(payments(&text)));
    assert_eq!(router.request_count(), text.len().div_ceil(600));
}

#[tokio::test]
async fn a_row_comes_once_if_each_piece_is_sure_of_another_of_its_fields() {
    let row = |words| format!("Pay Ann {}sum 1 end. ", "blah ".repeat(words));
    let router = model(payments);
    let client = router.client();
    for gap in 14..22 {
        let rows: String = [18, 24, 11, 10, 21].map(row).concat();
        let text = format!("{}{}. {rows}", row(13), "lorem ipsum ".repeat(gap));
        let request = client.extract_all::<ByBoth>(&text).piece_size(172);
        let rows = request.overlap(75).await.unwrap();
        assert_eq!(json!(rows), json!(payments(&text)), "gap {gap}");
    }
}

#[tokio::test]
async fn a_new_reading_gives_no_row_the_values_of_its_neighbour() {
    let router = model(payments);
    let client = router.client();
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let mut row = |sum| {
            let gap = "lorem ipsum ".repeat(random.usize(..16));
            format!("Pay Ann blah blah sum {sum} end {gap}")
        };
        let text: String = (0..12).map(&mut row).collect();
        let request = client.extract_all::<ByName>(&text).piece_size(300);
        let rows = request.overlap(40).await.unwrap();
        assert_eq!(json!(rows), json!(payments(&text)), "seed {seed}");
    }
}

#[tokio::test]
async fn a_border_that_a_new_reading_does_not_settle_is_an_error() {
    let text = "Pay Ann sum 1 end\nWe met Ann, Bob\nPay Bob sum 2 end\n".repeat(24);
    type Answer = fn(&str) -> Reply;
    let answers: [(Answer, _); 3] = [
        (|_| Reply::refusal("No."), ErrorKind::Refusal),
        (|_| list(Vec::new()), ErrorKind::WrongValues),
        (
            |piece| list(vec![payments(piece).remove(0); 2]),
            ErrorKind::WrongValues,
        ),
    ];
    for (for_overlap, kind) in answers {
        let router = replying(move |request| match piece_of(request) {
            piece if piece.len() < 500 => for_overlap(piece),
            piece => list(payments(piece)),
        });
        let request = router.client().extract_all::<ByName>(&text).piece_size(700);
        assert_eq!(request.overlap(100).await.unwrap_err().kind(), kind);
    }
}
