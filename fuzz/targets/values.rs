//! The values of a real chart: their merging, and the subcharts that they switch.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file("testdata/charts/shop/values.yaml", bytes, true);
});
