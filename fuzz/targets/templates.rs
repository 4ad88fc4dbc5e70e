//! Fuzzes one template of a real chart, to reach the template parser, the template functions and
//! the reading of the rendered YAML.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file("testdata/charts/shop/templates/hpa.yaml", bytes, true);
});
