//! Checks the releases that Terraform installs.
