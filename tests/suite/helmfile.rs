//! Checks the releases that a helmfile declares.
