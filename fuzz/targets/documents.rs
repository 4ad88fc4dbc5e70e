//! Scalars and document splitting, and every rule behind them.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vpalint_fuzz::check_stream(bytes));
