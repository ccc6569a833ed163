//! Compiles and runs every Rust snippet in the README and in `docs/`.

macro_rules! pages {
    ($($page:ident)+) => {$(
        #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
        mod $page {}
    )+};
}

#[doc = include_str!("../../README.md")]
mod readme {}

pages!(architecture attributes benchmarks bulk calls comparison contributing documents evaluation failures importing);
pages!(matching portability replies servers smoke sources store streaming testing types);

#[doc = include_str!("../../docs/runtime-schemas.md")]
mod runtime_schemas {}
