use serde::Deserialize;
use strictly::structured_output;

macro_rules! labels {
    ($($label:ident)+) => {
        #[structured_output]
        #[derive(Deserialize)]
        #[allow(clippy::enum_variant_names)]
        enum Many { $($label),+ }
    };
}

include!("../long_labels.rs");

fn main() {}
