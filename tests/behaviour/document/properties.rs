//! For any cutting of a generated document, each row comes exactly once, in order.

use fastrand::Rng;

use super::*;

struct Style {
    fillers: &'static [&'static str],
    name: fn(&mut Rng, usize) -> String,
}

const PROSE: &[&str] = &["and so ", "It rained. ", "then\n", "\n\n", "on "];

const STYLES: [Style; 6] = [
    Style {
        fillers: PROSE,
        name: |_, number| format!("item{number}"),
    },
    Style {
        fillers: PROSE,
        name: |_, _| "same".into(),
    },
    Style {
        fillers: &["and so ", "on "],
        name: |random, _| format!("kind{}", random.u8(..3)),
    },
    Style {
        fillers: &["今天下雨", "。", "我们在家里看书", "，"],
        name: |random, _| ["北京", "上海"][random.usize(..2)].into(),
    },
    Style {
        fillers: &["雨"],
        name: |_, number| format!("第{number}号"),
    },
    Style {
        fillers: &["line\r\n", "\r\n", "so ", "          "],
        name: |_, number| format!("item{number}"),
    },
];

fn document(style: &Style, random: &mut Rng) -> String {
    let mut text = String::from(if random.bool() { "\u{feff}" } else { "" });
    for number in 0..random.usize(1..50) {
        let most_fillers = if random.u8(..10) == 0 { 40 } else { 4 };
        text.extend(
            (0..random.usize(..most_fillers))
                .map(|_| style.fillers[random.usize(..style.fillers.len())]),
        );
        text += &format!("<{}>", (style.name)(random, number));
    }
    text
}

async fn check(router: FakeRouter, styles: &[Style], seeds: u64, sizes: std::ops::Range<usize>) {
    let client = router.client();
    for (index, style) in styles.iter().enumerate() {
        for seed in 0..seeds {
            let mut random = Rng::with_seed(seed);
            let (text, size) = (document(style, &mut random), random.usize(sizes.clone()));
            let request = client
                .extract_all::<Item>(&text)
                .piece_size(size)
                .overlap(random.usize(12..=size / 2));
            let reading = request
                .concurrency(random.usize(1..6))
                .with_report()
                .await
                .unwrap();
            let pieces: Vec<_> = reading.reports.iter().map(|piece| &piece.span).collect();
            assert_eq!(
                places(&reading.rows),
                bracketed(&text),
                "style {index}, seed {seed}, {pieces:?} of {text:?}"
            );
        }
    }
}

#[tokio::test]
async fn each_row_comes_once_and_in_order() {
    check(model(items), &STYLES, 45, 32..300).await;
}

#[tokio::test]
async fn also_when_pieces_are_halved() {
    let router = replying(|request| match items(piece_of(request)) {
        rows if piece_of(request).len() > 400 => list(rows).truncated(),
        rows => list(rows),
    });
    check(router, &STYLES, 8, 300..900).await;
}

#[tokio::test]
async fn also_when_the_model_lists_rows_out_of_order() {
    let mut random = Rng::with_seed(1);
    let router = model(move |piece| {
        let mut rows = items(piece);
        random.shuffle(&mut rows);
        rows
    });
    check(router, &STYLES[..2], 15, 32..300).await;
}
