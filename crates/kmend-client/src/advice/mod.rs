//! What a write will do, and why: plan, blame, compare and mkpatch.
