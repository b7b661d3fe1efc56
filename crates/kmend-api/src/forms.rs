//! The server's rules for names and keys, for a client that checks its flags before it sends anything, as kubectl does.
//!
//! Each check gives what is wrong, in the server's words, or `None`.
//!
//! ```
//! assert_eq!(kmend_api::forms::qualified_name("example.com/gpu"), None);
//! assert!(kmend_api::forms::port_name("HTTP").is_some());
//! ```

use serde_json::Value;

use crate::go::Quoted;
use crate::kinds::common::pem_blocks;
use crate::validation::names;

/// Checks the key of a label, an annotation or a taint.
pub fn qualified_name(text: &str) -> Option<String> {
    names::qualified(text).into_iter().next()
}

/// Checks the value of a label or a taint.
pub fn label_value(text: &str) -> Option<String> {
    names::label_value(text).into_iter().next()
}

/// Checks a host's name.
pub fn dns_subdomain(text: &str) -> Option<String> {
    names::dns_subdomain(text).into_iter().next()
}

/// Checks the name of a container's port.
pub fn port_name(text: &str) -> Option<String> {
    names::port_name(text).into_iter().next()
}

/// Checks that a Secret's `tls.key` is the private key of its `tls.crt`. The words quote neither.
pub fn key_pair(secret: &Value) -> Option<String> {
    pem_blocks::pair_problem(&(&secret["data"]["tls.crt"]).into(), &(&secret["data"]["tls.key"]).into())
}

/// The text in double quotes, with Go's escapes.
pub fn quoted(text: &str) -> String {
    Quoted(text).to_string()
}
