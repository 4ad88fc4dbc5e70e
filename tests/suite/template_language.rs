//! Checks Go's template language, its limits, and the positions of its failures.
