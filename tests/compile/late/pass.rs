type Three<T> = Vec<Vec<Vec<T>>>;

fn main() {
    assert!(strictly::parse::<Three<Three<Three<u8>>>>(r#"{"value":[]}"#).is_ok());
}
