//! plan, blame, compare and mkpatch.
