#[strictly::structured_output]
#[derive(serde::Deserialize)]
struct Bounded<T> {
    /// Text.
    #[strictly(check(maximum = 9))]
    value: T,
}

fn main() {
    assert!(strictly::parse::<Bounded<String>>(r#"{"value":""}"#).is_ok_and(|bounded| bounded.value.is_empty()));
}
