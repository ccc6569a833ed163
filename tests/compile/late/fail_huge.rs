#[strictly::structured_output(targets(gemini))]
#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct Two<T> {
    /// Text.
    a: Vec<T>,
    /// Text.
    b: Vec<T>,
}

type Five<T> = Two<Two<Two<Two<Two<T>>>>>;

strictly::assert_portable!(Five<Five<Five<Five<Five<Five<u8>>>>>>);

fn main() {}
