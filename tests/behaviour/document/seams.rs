//! The cases in which a row at a border could be lost or doubled.

use super::*;

#[structured_output]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// What comes first.
    #[strictly(verbatim)]
    head: Option<String>,
    /// What comes second.
    #[strictly(verbatim)]
    tail: Option<String>,
}

pub fn entry(head: Option<&str>, tail: Option<&str>) -> Value {
    json!({"head": head, "tail": tail})
}

async fn assert_for_any_size(router: FakeRouter, text: &str, overlap: usize, expected: &[Value]) {
    let client = router.client();
    for size in (overlap * 2..overlap * 2 + 160).step_by(13) {
        let rows = client
            .extract_all::<Entry>(text)
            .piece_size(size)
            .overlap(overlap)
            .await
            .unwrap();
        assert_eq!(json!(rows), json!(expected), "pieces of {size} bytes");
    }
}

#[tokio::test]
async fn rows_under_a_shared_heading_each_come_once() {
    let under_headings = |piece: &str| {
        let (mut heading, mut rows) = (None, Vec::new());
        for (_, name) in bracketed(piece) {
            match name.starts_with("Part") {
                true => heading = Some(name),
                false => rows.push(entry(heading, Some(name))),
            }
        }
        rows
    };
    let line = |number| {
        if number % 9 == 0 {
            format!("<Part{number}>\n")
        } else {
            format!("buy <item{number}>\n")
        }
    };
    let text: String = (0..60).map(line).collect();
    let (router, expected) = (model(under_headings), under_headings(&text));
    for size in (64..260).step_by(11) {
        let rows = router
            .client()
            .extract_all::<Entry>(&text)
            .piece_size(size)
            .await
            .unwrap();
        assert_eq!(rows.len(), expected.len(), "pieces of {size} bytes");
        for (row, expected) in rows.iter().zip(&expected) {
            // A heading that lies outside the piece cannot be quoted.
            assert!(
                expected["tail"] == json!(row.tail)
                    && (row.head.is_none() || expected["head"] == json!(row.head))
            );
        }
    }
}

#[tokio::test]
async fn a_row_that_two_pieces_quote_differently_comes_once() {
    let text: String = (0..30)
        .map(|number| format!("<due{number} from the firm of name{number}> "))
        .collect();
    let mut is_terse = false;
    let router = model(move |piece| {
        is_terse = !is_terse;
        let quote = |(_, row): (_, &str)| json!({"name": if is_terse { row.rsplit(' ').next() } else { Some(row) }});
        bracketed(piece).into_iter().map(quote).collect()
    });
    for size in (80..240).step_by(13) {
        let rows = router
            .client()
            .extract_all::<Item>(&text)
            .piece_size(size)
            .overlap(40)
            .await
            .unwrap();
        let names: Vec<_> = rows
            .iter()
            .map(|row| row.name.rsplit(' ').next().unwrap())
            .collect();
        assert_eq!(
            names,
            (0..30)
                .map(|number| format!("name{number}"))
                .collect::<Vec<_>>()
        );
    }
}

#[tokio::test]
async fn so_does_one_of_which_they_quote_different_words() {
    let text: String = (0..30)
        .map(|number| format!("<due{number} name{number}>\n"))
        .collect();
    let mut word = 0;
    let router = model(move |piece| {
        word = 1 - word;
        bracketed(piece)
            .into_iter()
            .map(|(_, row)| json!({"name": row.split(' ').nth(word)}))
            .collect()
    });
    let rows = router
        .client()
        .extract_all::<Item>(&text)
        .piece_size(100)
        .await
        .unwrap();
    let numbers: Vec<u32> = rows
        .iter()
        .map(|row| row.name.trim_matches(char::is_alphabetic).parse().unwrap())
        .collect();
    assert_eq!(numbers, Vec::from_iter(0..30));
}

#[tokio::test]
async fn a_row_that_is_longer_than_the_margin_comes_whole_and_its_fragments_do_not() {
    let with_fragments = |piece: &str| {
        let word = |part: &str, start| {
            part.split([' ', '\n'])
                .find(|word| word.starts_with(start))
                .map(str::to_owned)
        };
        let rows = piece
            .split('|')
            .map(|part| (word(part, "head"), word(part, "tail")));
        rows.filter(|row| *row != (None, None))
            .map(|(head, tail)| entry(head.as_deref(), tail.as_deref()))
            .collect()
    };
    let text: String = (0..20)
        .map(|number| format!("head{number} {}tail{number} | ", "so on ".repeat(7)))
        .collect();
    let expected: Vec<Value> = with_fragments(&text);
    assert_for_any_size(model(with_fragments), &text, 32, &expected).await;
}

#[tokio::test]
async fn a_quote_that_no_piece_saw_whole_is_an_error() {
    let text: String = (0..60).map(|number| format!("word{number} ")).collect();
    let router = model(|piece| vec![json!({"name": piece.trim()})]);
    let error = router
        .client()
        .extract_all::<Item>(&text)
        .piece_size(300)
        .overlap(20)
        .await
        .unwrap_err();
    assert!(
        error.to_string().contains("Raise `overlap`") && error.span() == Some(0..text.len() - 1),
        "{error}"
    );
}

#[tokio::test]
async fn a_row_with_no_span_comes_once_in_its_place() {
    let read = |piece: &str| -> Vec<Value> {
        bracketed(piece)
            .into_iter()
            .map(|(_, name)| entry(Some(name).filter(|name| *name != "?"), None))
            .collect()
    };
    let line = |number| {
        if number % 4 == 1 {
            "<?>\n".to_owned()
        } else {
            format!("<item{number}>\n")
        }
    };
    let text: String = (0..70).map(line).collect();
    assert_for_any_size(model(read), &text, 30, &read(&text)).await;
}

#[tokio::test]
async fn a_row_whose_words_also_occur_elsewhere_comes_once() {
    // Each name is mentioned well before its row, so one piece may put the row on the mention.
    let text: String = (0..12)
        .map(|n| {
            format!(
                "Of name{n}. {}<name{n}>. {}",
                "So on. ".repeat(10),
                "On. ".repeat(n)
            )
        })
        .collect();
    let read = |piece: &str| -> Vec<Value> {
        bracketed(piece)
            .into_iter()
            .map(|(_, name)| entry(Some(name), None))
            .collect()
    };
    assert_for_any_size(model(read), &text, 20, &read(&text)).await;
}

#[tokio::test]
async fn a_model_that_gives_one_of_many_identical_rows_loses_none_that_it_gave() {
    let router = model(|piece| items(piece).into_iter().take(1).collect());
    let text = "We bought <same> today.\n".repeat(40);
    let reading = router
        .client()
        .extract_all::<Item>(&text)
        .piece_size(200)
        .with_report()
        .await
        .unwrap();
    assert_eq!(reading.rows.len(), router.request_count());
    assert!(places(&reading.rows).is_sorted_by(|first, second| first.0 < second.0));
}

#[tokio::test]
async fn a_faulty_row_in_a_margin_is_left_to_its_owner() {
    let router = model(|piece| {
        let mut rows = items(piece);
        if !piece.contains("item039") {
            *rows.last_mut().unwrap() = json!({"name": "misread"});
        }
        rows
    });
    let text = ledger(40);
    let request = router
        .client()
        .extract_all::<Item>(&text)
        .piece_size(200)
        .overlap(60)
        .ask_again(false);
    let reading = request.with_report().await.unwrap();
    assert_eq!(
        (places(&reading.rows), reading.rejected.len()),
        (bracketed(&text), 0)
    );
}
