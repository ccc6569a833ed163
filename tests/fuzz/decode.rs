//! Looks for text on which the decoder panics, or breaks one of its properties.

#![no_main]

use strictly_tests::properties::hold;
use strictly_tests::{Loose, Medley, One, Payment};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [kind, size, text @ ..] = data else {
        return;
    };
    let (reply, size) = (String::from_utf8_lossy(text), || usize::from(size % 32));
    match kind % 4 {
        0 => hold::<Medley>(&reply, size),
        1 => hold::<Vec<Payment>>(&reply, size),
        2 => hold::<One<Vec<Option<Loose>>>>(&reply, size),
        _ => hold::<One<One<Option<i64>>>>(&reply, size),
    }
});
