//! Reading objects, and the descriptions of their types.
