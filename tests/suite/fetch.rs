//! Checks `vpalint fetch`, and the checks that read its cache.
