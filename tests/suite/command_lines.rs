//! Checks the releases that scripts, Makefiles and CI files install.
