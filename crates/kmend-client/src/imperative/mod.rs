//! Objects and changes that are given by flags instead of files.
