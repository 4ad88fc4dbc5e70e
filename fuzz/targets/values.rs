//! Fuzzes the values file of a real chart, to reach the merging of values and the switching of
//! subcharts.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file("testdata/charts/shop/values.yaml", bytes, true);
});
