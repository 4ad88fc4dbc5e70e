//! Fuzzes silences: the comments above and beside a finding, and the `vpalint/ignore` annotation.
#![no_main]

use vpalint_fuzz::{VPA, check_stream};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let annotated = VPA.replacen(
        "{name: web",
        &format!("{{annotations: {{vpalint/ignore: {text:?}}}, name: web"),
        1,
    );
    check_stream(format!(
        "{annotated}#{text}\n  updatePolicy: {{updateMode: Auto}} #{text}"
    ));
});
