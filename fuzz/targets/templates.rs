//! A template of a real chart: the parser, the functions and the YAML that comes out.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file("testdata/charts/shop/templates/hpa.yaml", bytes, true);
});
