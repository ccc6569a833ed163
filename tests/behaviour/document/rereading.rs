//! Borders that two pieces cannot settle between them, and that are therefore read again.

use strictly::ErrorKind;

use super::seams::{Entry, entry};
use super::*;

/// Thirty records, in each of which `body` stands between the head and the tail.
fn records(body: &str) -> String {
    (0..30)
        .map(|number| format!("head{number} {body}tail{number} ends | "))
        .collect()
}

fn word<'a>(record: &'a str, start: &str) -> Option<&'a str> {
    record
        .split_whitespace()
        .find(|word| word.starts_with(start))
}

/// A model that lists a record if `lists` accepts whether it sees the head and the tail.
fn reader(lists: fn(bool, bool) -> bool) -> impl Fn(&str) -> Vec<Value> {
    move |piece| {
        let parts = piece
            .split('|')
            .map(|record| (word(record, "head"), word(record, "tail")));
        parts
            .filter(|(head, tail)| lists(head.is_some(), tail.is_some()))
            .map(|(head, tail)| entry(head, tail))
            .collect()
    }
}

async fn assert_rows(router: FakeRouter, text: &str, expected: &[Value]) {
    let client = router.client();
    for size in (300..460).step_by(23) {
        let request = client.extract_all::<Entry>(text).piece_size(size);
        let rows = request.overlap(20).await.unwrap();
        assert_eq!(json!(rows), json!(expected), "pieces of {size} bytes");
    }
}

#[tokio::test]
async fn a_row_that_is_longer_than_the_overlap_comes_whole() {
    let habits: [fn(bool, bool) -> bool; 3] =
        [|head, tail| head || tail, |head, _| head, |_, tail| tail];
    for lists in habits {
        for body in ["so on ", "So on. ", "Go.\n\n"] {
            let text = records(&body.repeat(15));
            assert_rows(model(reader(lists)), &text, &reader(lists)(&text)).await;
        }
    }
}

#[tokio::test]
async fn so_does_a_long_sentence_that_both_pieces_left_out() {
    let (text, read) = (records(&"so on ".repeat(15)), || {
        reader(|head, tail| head && tail)
    });
    let text = text.replace("| ", "|. ");
    assert_rows(model(read()), &text, &read()(&text)).await;
}

/// Quotes each record from its head up to its end, or as far as the piece shows it.
fn quote_from_head(piece: &str) -> Vec<Value> {
    let records = piece
        .split('|')
        .filter_map(|record| Some(&record[record.find("head")?..]));
    records
        .map(|record| json!({"name": record.split(" ends").next().map(str::trim)}))
        .collect()
}

#[tokio::test]
async fn a_quote_that_stops_at_the_edge_of_its_piece_is_completed_or_is_an_error() {
    let client = &model(quote_from_head);
    let read = async |text: &str| {
        let request = client.client().extract_all::<Item>(text.to_owned());
        request.piece_size(400).overlap(20).await
    };
    let text = records(&"So on. ".repeat(20));
    assert_eq!(
        json!(read(&text).await.unwrap()),
        json!(quote_from_head(&text))
    );
    let error = read(&records(&"So on. ".repeat(200))).await.unwrap_err();
    assert!(error.to_string().contains("Raise `overlap`"), "{error}");
}

#[tokio::test]
async fn a_row_of_which_the_pieces_quote_different_sentences_comes_once() {
    let text: String = (0..30)
        .map(|number| format!("So <Due{number} now. Name{number} pays> it. "))
        .collect();
    for size in (160..300).step_by(17) {
        let mut sentence = 0;
        let router = model(move |piece| {
            sentence = 1 - sentence;
            let quote = |(_, row): (_, &str)| json!({"name": row.split(". ").nth(sentence)});
            bracketed(piece).into_iter().map(quote).collect()
        });
        let request = router.client().extract_all::<Item>(&text).piece_size(size);
        let rows = request.overlap(50).concurrency(1).await.unwrap();
        let number = |row: &Item| row.name.replace(|c: char| !c.is_ascii_digit(), "");
        let expected: Vec<_> = (0..30).map(|number| number.to_string()).collect();
        assert_eq!(
            Vec::from_iter(rows.iter().map(number)),
            expected,
            "pieces of {size} bytes"
        );
    }
}

#[tokio::test]
async fn so_does_a_long_one_of_which_each_quotes_its_own_end() {
    let text = records(&"So on. ".repeat(15)).replace("| ", "|. ");
    let read = |piece: &str| -> Vec<Value> {
        let words = piece
            .split('|')
            .filter_map(|record| word(record, "head").or(word(record, "tail")));
        words.map(|word| json!({"name": word})).collect()
    };
    let router = model(read);
    for size in (300..460).step_by(23) {
        let request = router.client().extract_all::<Item>(&text).piece_size(size);
        let rows = request.overlap(20).await.unwrap();
        assert_eq!(json!(rows), json!(read(&text)), "pieces of {size} bytes");
    }
}

#[tokio::test]
async fn a_row_whose_words_occur_on_both_sides_of_the_overlap_comes_once() {
    let filler = "So on. ".repeat(9);
    let text: String = (0..12)
        .map(|n| format!("Ask name{n}. {filler}Pay <name{n}> now. {filler}Thank name{n}. "))
        .collect();
    let client = model(items);
    for size in (200..360).step_by(13) {
        let request = client.client().extract_all::<Item>(&text).piece_size(size);
        let rows = request.overlap(25).await.unwrap();
        assert_eq!(json!(rows), json!(items(&text)), "pieces of {size} bytes");
    }
}

#[tokio::test]
async fn rows_in_doubt_give_way_to_an_error_if_the_border_cannot_be_read_again() {
    let text = format!(
        "{}head1 {}tail1 ends",
        "Wait. ".repeat(30),
        "So on. ".repeat(30)
    );
    let (read, mut requests) = (reader(|head, tail| head || tail), 0);
    let router = replying(move |request| {
        requests += 1;
        if requests > 2 {
            Reply::refusal("No.")
        } else {
            list(read(piece_of(request)))
        }
    });
    let request = router.client().extract_all::<Entry>(&text).piece_size(300);
    let reading = request.overlap(20).with_failures().await;
    assert!(reading.rows.is_empty() && !reading.is_complete());
    assert_eq!(reading.unread[0].error.kind(), ErrorKind::Refusal);
}

#[tokio::test]
async fn borders_on_which_the_pieces_agree_cost_no_request() {
    let text: String = (0..90)
        .map(|number| format!("head{number} is due |\n"))
        .collect();
    let router = model(reader(|head, _| head));
    let request = router.client().extract_all::<Entry>(&text).piece_size(400);
    let reading = request.with_report().await.unwrap();
    assert_eq!(
        (reading.rows.len(), router.request_count()),
        (90, text.len().div_ceil(400))
    );
}

#[tokio::test]
async fn rows_of_any_length_up_to_half_a_piece_come_whole_and_once() {
    let fillers = ["so on ", "So on. ", "and\n", "Go.\n\n"];
    let habits: [fn(bool, bool) -> bool; 2] = [|head, tail| head || tail, |head, _| head];
    for lists in habits {
        let router = model(reader(lists));
        let client = router.client();
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut filler = |most: usize| -> String {
                (0..random.usize(..most))
                    .map(|_| fillers[random.usize(..4)])
                    .collect()
            };
            let text: String = (0..15)
                .map(|n| format!("{}head{n} {}tail{n} ends | ", filler(40), filler(25)))
                .collect();
            let request = client.extract_all::<Entry>(&text).piece_size(400);
            let rows = request.overlap(random.usize(..60)).await;
            assert_eq!(
                json!(rows.unwrap()),
                json!(reader(lists)(&text)),
                "seed {seed}"
            );
        }
    }
}
