use std::collections::HashMap;

fn main() {
    let _ = strictly::parse::<HashMap<String, u32>>("{}");
}
