//! Fuzzes the body of a `helm_release` that installs a real chart.
#![no_main]

const START: &[u8] = b"resource \"helm_release\" \"web\" {\n  chart = \"./shop\"\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = [START, bytes, b"\n}\n"].concat();
    vpalint_fuzz::check_file("testdata/charts/main.tf", text, true);
});
