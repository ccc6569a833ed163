//! A schema that is made at run time, before it becomes a shape.
//!
//! A sketch says what the values are like. How they travel, which constraints are sent as keywords, and
//! whether the whole is within the targets' limits is decided when its shape is made.

use std::sync::Arc;

use serde_json::Value;
use strictly_rules::Constraint;

pub(crate) struct Sketch {
    pub form: Form,
    /// The description. The words for constraints that are not sent are added to it.
    pub text: String,
    /// Each is enforced. They must suit the form, or what a nullable form holds.
    pub constraints: Vec<Constraint>,
    /// What the form and the constraints cannot say. It sees every value but the null of a null or nullable form.
    pub check: Option<Arc<dyn Check>>,
    pub is_verbatim: bool,
}

pub(crate) enum Form {
    Null,
    Boolean,
    /// From `i64::MIN` to `u64::MAX`, which is what a `Value` holds.
    Integer,
    /// An integer stays one.
    Number,
    String,
    /// At least one, and none twice.
    Labels(Vec<String>),
    /// Any JSON, null too. It travels as JSON text in a string, and is given back parsed.
    Any,
    List(Box<Sketch>),
    /// The keys, which are strings or labels, and the values. It travels as a list of entries.
    Map(Box<Sketch>, Box<Sketch>),
    /// A closed object.
    Object(Vec<Property>),
    /// What it holds is not itself null, nullable or any JSON.
    Nullable(Box<Sketch>),
    /// At least two branches, none of which is null, nullable, any JSON or a union. A string and labels count as
    /// one kind of value, and so do the two kinds of number, and a list and a map. There is at most one branch of
    /// each kind, except for objects.
    ///
    /// With a `tag`, every object has it as its first property, with one label that no other has. Without one,
    /// no two objects have the same keys.
    Union {
        branches: Vec<Sketch>,
        tag: Option<String>,
    },
    Cited(Box<Sketch>),
}

pub(crate) struct Property {
    pub key: String,
    pub sketch: Sketch,
    /// The model may say that there is no value, and then the key is left out.
    pub is_optional: bool,
}

/// A test of a finished value, in the form in which the user gets it.
pub(crate) trait Check: Send + Sync {
    /// What is wrong with `value`, each as a path inside it (`lines[2].price`, or nothing) and a message.
    /// Both end up in logs, so neither may hold a value or a key of the model's making.
    fn faults(&self, value: &Value) -> Vec<(String, String)>;
}

impl Sketch {
    pub fn new(form: Form) -> Self {
        Self {
            form,
            text: String::new(),
            constraints: Vec::new(),
            check: None,
            is_verbatim: false,
        }
    }
}
