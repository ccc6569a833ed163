use serde::Deserialize;
use strictly::structured_output;

macro_rules! optional {
    ($(#[$option:meta])* $name:ident: $($field:ident)+) => {
        #[structured_output]
        #[derive(Deserialize)]
        $(#[$option])*
        struct $name { $(#[doc = "Text."] $field: Option<String>,)+ }
    };
}

optional!(#[strictly(options_as_lists)] Flat: a b c d e f g h i j k l m n o p q);
optional!(Sixteen: a b c d e f g h i j k l m n o p);
optional!(#[strictly(shared)] Nine: a b c d e f g h i);

#[structured_output]
#[derive(Deserialize)]
struct Nested {
    /// Text.
    first: Nine,
    /// Text.
    second: Vec<Nine>,
}

strictly::assert_portable!(Vec<Sixteen>);
