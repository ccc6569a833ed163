//! The form in which a model mends a few rows of a long list.

use super::shape::{Field, Kind, Object, Shape};
use super::standard::list;
use super::{Arena, StructuredOutput};

const PATH_HEAD: &str = r#""path":{"description":"The row's path, as it was given."#;
const ROW_HEAD: &str = r#""row":{"description":"The whole row, corrected."#;
const CORRECTED_HEAD: &str = r#""corrected":{"description":"The rows that are given again."#;
const WITHDRAWN_HEAD: &str =
    r#""withdrawn":{"description":"The paths of the rows that the source does not have."#;

/// The shape of `{"corrected": [{"path": .., "row": ..}], "withdrawn": [..]}`.
///
/// It is the same for any faulty rows, so that a provider compiles its grammar once.
pub(crate) fn corrections(row: &'static Shape, arena: &'static Arena) -> &'static Shape {
    let object = |fields: [Field; 2], keys| {
        arena.keep(Shape::new(Kind::Object(Object::with_keys(
            arena.keep(fields),
            keys,
        ))))
    };
    let field = |key, head, shape| Field {
        head,
        ..Field::bare(key, shape)
    };
    let item = object(
        [
            field("path", PATH_HEAD, String::SHAPE),
            field("row", ROW_HEAD, row),
        ],
        r#""path","row""#,
    );
    let corrected = arena.keep(list(item, None));
    object(
        [
            field("corrected", CORRECTED_HEAD, corrected),
            field("withdrawn", WITHDRAWN_HEAD, Vec::<String>::SHAPE),
        ],
        r#""corrected","withdrawn""#,
    )
}
