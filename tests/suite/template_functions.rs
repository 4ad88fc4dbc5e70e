//! Checks the functions of Helm and Sprig, against what the real helm printed.
