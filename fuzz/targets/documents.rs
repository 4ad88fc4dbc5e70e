//! Fuzzes the reading of scalars, the splitting of documents, and every rule that runs on the
//! result.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vpalint_fuzz::check_stream(bytes));
