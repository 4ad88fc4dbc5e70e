//! Holds the memory of one release, and counts the bytes and the steps that its templates use. A
//! chart is someone else's program, so both are limited.
//!
//! Values live in an arena that is freed all at once. They need no reference counts, and a value
//! that holds itself can neither leak nor overflow the stack when it is dropped. A long loop runs
//! in scratch heaps, so that the limit on bytes counts only what the loop keeps.

use std::cell::Cell;

use bumpalo::Bump;

use super::failure::{Failure, FailureKind, Outcome};
use super::parse::Parsed;
use super::unknown::UnknownNames;

const BYTES_PER_TEMPLATE: usize = 64 << 20;
const STEPS_PER_TEMPLATE: usize = 2_000_000;
/// A release may use as much as this many templates at their limits.
const TEMPLATES_PER_RELEASE: usize = 4;
/// The most memory that the loops of a release may use and free again, which takes time.
const MOST_FREED_BYTES: usize = 1 << 30;
/// How deep values may lie inside values.
pub const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub struct Heap {
    pub(super) arena: Bump,
    /// The strings that `tpl` parsed as templates.
    parsed: boxcar::Vec<Parsed>,
    pub(super) unknown_names: UnknownNames,
    bytes: Meter,
    steps: Meter,
    freed_bytes: Cell<usize>,
}

#[derive(Default)]
struct Meter {
    used: Cell<usize>,
    used_before_template: Cell<usize>,
}

impl Meter {
    fn copy_from(&self, other: &Meter) {
        self.used.set(other.used.get());
        self.used_before_template
            .set(other.used_before_template.get());
    }

    fn add(&self, amount: usize, limit: usize, message: &str) -> Outcome<()> {
        let used = self.used.get().saturating_add(amount);
        if used - self.used_before_template.get() > limit || used > limit * TEMPLATES_PER_RELEASE {
            return Failure::of(FailureKind::Limit, message);
        }
        self.used.set(used);
        Ok(())
    }
}

impl Heap {
    /// Gives the next template its own limits, so that one template cannot stop the others.
    pub fn start_template(&self) {
        for meter in [&self.bytes, &self.steps] {
            meter.used_before_template.set(meter.used.get());
        }
    }

    pub(super) fn used_bytes(&self) -> usize {
        self.bytes.used.get()
    }

    /// Makes this a scratch heap that goes on counting where `outer` stands.
    pub(super) fn take_over(&self, outer: &Heap) {
        self.bytes.copy_from(&outer.bytes);
        self.steps.copy_from(&outer.steps);
        self.freed_bytes.set(outer.freed_bytes.get());
        self.unknown_names.swap(&outer.unknown_names);
    }

    /// Ends the work in a scratch heap, which held `copied_bytes` before it took over. Its steps
    /// count for `outer`, and its bytes count as freed.
    pub(super) fn hand_back(&self, outer: &Heap, copied_bytes: usize) -> Outcome<()> {
        outer.steps.copy_from(&self.steps);
        self.unknown_names.swap(&outer.unknown_names);
        let own_bytes = copied_bytes + self.used_bytes() - outer.used_bytes();
        outer
            .freed_bytes
            .set(self.freed_bytes.get().saturating_add(own_bytes));
        if outer.freed_bytes.get() > MOST_FREED_BYTES {
            return Failure::of(
                FailureKind::Limit,
                "the loops of the release build more than 1 GiB of text and values",
            );
        }
        Ok(())
    }

    /// Counts bytes against the limit. Call it before the memory is allocated.
    pub fn spend_bytes(&self, bytes: usize) -> Outcome<()> {
        self.bytes.add(
            bytes,
            BYTES_PER_TEMPLATE,
            "the template holds more than 64 MiB of text and values",
        )
    }

    pub fn spend_steps(&self, steps: usize) -> Outcome<()> {
        self.steps.add(
            steps,
            STEPS_PER_TEMPLATE,
            "the template takes more than 2,000,000 steps",
        )
    }

    /// Counts one step into a nested value, and gives the new depth.
    pub fn descend(&self, depth: usize) -> Outcome<usize> {
        self.spend_steps(1)?;
        if depth >= MAX_DEPTH {
            return Failure::of(FailureKind::Limit, "values are nested more than 128 deep");
        }
        Ok(depth + 1)
    }

    /// Stores a small value without counting its bytes. The limit on steps bounds how many there
    /// can be.
    pub fn keep<T>(&self, value: T) -> &T {
        self.arena.alloc(value)
    }

    pub fn str(&self, text: &str) -> Outcome<&str> {
        self.spend_bytes(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    pub fn slice<T: Copy>(&self, items: &[T]) -> Outcome<&[T]> {
        self.spend_bytes(size_of_val(items))?;
        Ok(self.arena.alloc_slice_copy(items))
    }

    pub(super) fn keep_parsed(&self, parsed: Parsed) -> &Parsed {
        &self.parsed[self.parsed.push(parsed)]
    }
}
