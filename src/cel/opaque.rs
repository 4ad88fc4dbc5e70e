//! What Kubernetes' function libraries share.

use cel::Value;
use cel::objects::Opaque;

/// `None` if the library has no such function for these types.
pub type Outcome = Option<Result<Value, String>>;

pub fn opaque<T: Opaque>(value: &Value) -> Option<&T> {
    if let Value::Opaque(inner) = value {
        inner.downcast_ref()
    } else {
        None
    }
}
