//! get, explain and api-resources.
