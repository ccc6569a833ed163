//! Rows that reach far beyond their quotes, so that their spans do not show which piece saw them whole.

use fastrand::Rng;
use serde::de::DeserializeOwned;
use strictly::StructuredOutput;

use super::*;

macro_rules! row_type {
    ($name:ident, $(#[$first:meta])? first, $(#[$middle:meta])? middle, $(#[$last:meta])? last) => {
        #[structured_output]
        #[derive(Debug, Serialize, Deserialize)]
        struct $name {
            /// The first word.
            $(#[$first])?
            first: String,
            /// The word in the middle.
            $(#[$middle])?
            middle: String,
            /// The last word.
            $(#[$last])?
            last: String,
        }
    };
}

row_type!(
    First,
    #[strictly(verbatim)]
    first,
    middle,
    last
);
row_type!(
    Middle,
    first,
    #[strictly(verbatim)]
    middle,
    last
);
row_type!(
    Last,
    first,
    middle,
    #[strictly(verbatim)]
    last
);
row_type!(
    Both,
    #[strictly(verbatim)]
    first,
    middle,
    #[strictly(verbatim)]
    last
);

/// Every word has this many bytes with its space, and no word occurs twice.
const WORD: usize = 6;

/// A row is an `a` word, `i` words with one `m` word among them, and a `z` word. Between rows stand `o` words.
fn read(piece: &str, lists_fragments: bool) -> Vec<Value> {
    let words: Vec<_> = piece.split_whitespace().collect();
    let row = |words: &[&str]| {
        let (first, last) = (*words.first()?, *words.last()?);
        let (has_start, has_end) = (first.starts_with('a'), last.starts_with('z'));
        // In a fragment, the word at the edge stands in for those that are cut off.
        let middle = words.iter().copied().find(|word| word.starts_with('m'));
        let middle = middle.unwrap_or(if has_start { last } else { first });
        (lists_fragments || has_start && has_end)
            .then(|| json!({"first": first, "middle": middle, "last": last}))
    };
    words
        .split(|word| word.starts_with('o'))
        .flat_map(|run| run.split_inclusive(|word| word.starts_with('z')))
        .filter_map(row)
        .collect()
}

/// Each of `rows` gives the bytes before a row, and the bytes in it. Then `after` bytes follow.
fn document(rows: &[(usize, usize)], after: usize) -> String {
    let mut letters = String::new();
    for (before, length) in rows {
        let inner = (length / WORD).saturating_sub(3);
        let (left, right) = ("i".repeat(inner / 2), "i".repeat(inner - inner / 2));
        letters += &format!("{}a{left}m{right}z", "o".repeat(before / WORD));
    }
    letters += &"o".repeat(after / WORD);
    let word = |(number, letter)| format!("{letter}{number:04} ");
    letters.char_indices().map(word).collect()
}

/// Each row must come once. An error is allowed only if rows may be longer than twice the overlap.
async fn sweep<Row>()
where
    Row: StructuredOutput + DeserializeOwned + Serialize + Send + 'static,
{
    const SIZE: usize = 480;
    for lists_fragments in [false, true] {
        let router = model(move |piece| read(piece, lists_fragments));
        let client = router.client();
        for seed in 0..80 {
            let mut random = Rng::with_seed(seed);
            let overlap = [30, 60, 90][random.usize(..3)];
            let longest = overlap * [2, 2, 4][random.usize(..3)];
            let length = random.usize(longest / 2..=longest);
            // The first row begins anywhere from well before the first cut to just after its overlap.
            let start = random.usize(SIZE.saturating_sub(length + overlap)..SIZE + overlap + WORD);
            let mut rows = vec![(start, length)];
            for _ in 0..random.usize(..3) * 3 {
                rows.push((random.usize(..overlap), random.usize(..=longest)));
            }
            let text = document(&rows, SIZE);
            let request = client.extract_all::<Row>(&text).piece_size(SIZE);
            let case = format!(
                "seed {seed}, fragments {lists_fragments}, overlap {overlap}, rows {rows:?}"
            );
            match request.overlap(overlap).await {
                Ok(found) => assert_eq!(json!(found), json!(read(&text, false)), "{case}"),
                Err(error) => assert!(longest > 2 * overlap, "{case}: {error}"),
            }
        }
    }
}

#[tokio::test]
async fn each_row_comes_once_if_its_first_field_is_quoted() {
    sweep::<First>().await;
}

#[tokio::test]
async fn or_its_middle_field() {
    sweep::<Middle>().await;
}

#[tokio::test]
async fn or_its_last_field() {
    sweep::<Last>().await;
}

#[tokio::test]
async fn or_both_of_its_ends() {
    sweep::<Both>().await;
}

#[tokio::test]
async fn a_row_that_only_the_margin_of_a_default_piece_shows_whole_is_kept() {
    let router = model(|piece| read(piece, false));
    let client = router.client();
    let text = document(&[(7650, 900)], 4000);
    let rows = client.extract_all::<First>(&text).await.unwrap();
    assert_eq!(json!(rows), json!(read(&text, false)));
    let text = document(&[(7450, 900)], 4000);
    let rows = client.extract_all::<Last>(&text).await.unwrap();
    assert_eq!(json!(rows), json!(read(&text, false)));
}
