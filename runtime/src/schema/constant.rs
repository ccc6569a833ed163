//! Stand-ins for the parts of Rust that a `const fn` cannot use.

/// `for` over a slice, which is not `const`.
macro_rules! each {
    ($item:ident in $items:expr => $body:block) => {
        let mut rest: &[_] = $items;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body
        }
    };
}
pub(super) use each;

/// `==` for strings, which is not `const`.
pub(super) const fn is_same_text(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    loop {
        match (left, right) {
            ([], []) => return true,
            ([a, left_rest @ ..], [b, right_rest @ ..]) if *a == *b => {
                left = left_rest;
                right = right_rest;
            }
            _ => return false,
        }
    }
}
