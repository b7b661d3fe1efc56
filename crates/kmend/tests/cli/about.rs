//! version, completions and man pages.
