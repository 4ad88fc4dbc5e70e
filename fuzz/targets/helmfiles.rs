//! Fuzzes a helmfile among real bases, environments and values files, to reach its parts, its
//! template functions and the inheritance of its releases.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vpalint_fuzz::check_file("testdata/helmfile/shop/helmfile.yaml.gotmpl", bytes, true);
});
