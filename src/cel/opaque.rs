//! Holds the result type and the downcast that Kubernetes' CEL function libraries share.

use cel::Value;
use cel::objects::Opaque;

/// The result of a call. It is `None` if the library has no such function for the types of the
/// arguments.
pub type Outcome = Option<Result<Value, String>>;

pub fn opaque<T: Opaque>(value: &Value) -> Option<&T> {
    if let Value::Opaque(inner) = value {
        inner.downcast_ref()
    } else {
        None
    }
}
