//! Checks the config's `releases`, and the guesses that they replace.
