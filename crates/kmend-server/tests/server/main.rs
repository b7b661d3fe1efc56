//! The service and the server, as clients see them.

mod bad_input;
mod client;
mod connections;
mod documents;
mod loopback;
mod protobuf;
mod stalls;
mod users;
mod watches;
mod webhooks;
mod writes;
