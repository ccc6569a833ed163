use serde::Deserialize;
use strictly::structured_output;

macro_rules! levels {
    ($inner:ident) => {};
    ($inner:ident $name:ident $($outer:ident)*) => {
        #[structured_output(targets(gemini))]
        #[derive(Deserialize)]
        struct $name {
            /// Text.
            a: Vec<$inner>,
            /// Text.
            b: Vec<$inner>,
            /// Text.
            c: Vec<$inner>,
            /// Text.
            d: Vec<$inner>,
            /// Text.
            e: Vec<$inner>,
            /// Text.
            f: Vec<$inner>,
            /// Text.
            g: Vec<$inner>,
            /// Text.
            h: Vec<$inner>,
        }
        levels!($name $($outer)*);
    };
}

// The count of properties would overflow 64 bits.
levels!(u8 A B C D E F G H I J K L M N O P Q R S T U V W);

const _: &str = <W as strictly::StructuredOutput>::SCHEMA;

fn main() {}
