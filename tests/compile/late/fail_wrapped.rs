type Three<T> = Vec<Vec<Vec<T>>>;

fn main() {
    assert!(strictly::parse::<Three<Three<Three<Vec<u8>>>>>(r#"{"value":[]}"#).is_ok());
}
