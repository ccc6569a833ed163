use serde::Deserialize;
use strictly::structured_output;

macro_rules! labels {
    ($($label:ident)+) => {
        #[structured_output(allow(openai_long_enum, gemini_enum_labels))]
        #[derive(Deserialize)]
        #[allow(clippy::enum_variant_names)]
        enum Many { $($label),+ }
    };
}

include!("../long_labels.rs");
