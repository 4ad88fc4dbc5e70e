//! Compares the fast YAML scanner with libyaml. The scanner must either give the same tree and
//! spans, or give up.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    vpalint::compare_parsers(text);
});
