//! Checks what Flux renders.
