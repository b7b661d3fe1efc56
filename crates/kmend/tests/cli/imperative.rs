//! Objects and changes given by flags.
