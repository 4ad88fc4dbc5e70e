//! Checks what Argo CD renders.
