//! Implements Go's `fmt.Sprintf`.
//!
//! A format never fails. Go writes each mistake into the result, as in `%!d(string=a)`.

mod directive;
mod format;
mod operand;
mod scalars;

pub use format::printf;
