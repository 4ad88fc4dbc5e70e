//! Fuzzes a kustomization, with its patches, selectors and field paths, on top of a real base.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file(
        "testdata/kustomize/replacements/kustomization.yaml",
        bytes,
        true,
    );
});
