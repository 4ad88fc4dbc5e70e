//! The fast scanner against libyaml: the same tree and spans, or the scanner gives up.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    vpalint::compare_parsers(text);
});
