//! Looking without writing: `get` and `explain`.

mod explain;
mod get;
mod merging;
mod order;
mod table;
mod watch;

pub use explain::{ExplainOptions, Explanation, FieldSummary, Subject, explain};
pub use get::{GetOptions, objects, tables};
pub use merging::merging;
pub use order::Order;
pub use table::{Column, Row, Table};
pub use watch::{WatchOptions, Watched, watch};
