//! Erases deleted and replaced objects from a store's file, when the last connection to it closes.
//!
//! Old versions are kept only for the watches and paged lists of running processes. Deleting their rows would not be
//! enough: SQLite then moves other rows between pages, and even `secure_delete` leaves stray copies of those behind. So
//! a row is overwritten where it lies, and whenever rows have been deleted, the whole file is rewritten.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, Result};

/// A row of `forgotten`: the oldest row of `changes`, as long as no version has been deleted since the last rewrite.
pub(super) const ERASED: &str = "erased.internal";
/// A row of `forgotten`: the store's revision at the last rewrite.
const REWRITTEN: &str = "rewritten.internal";
/// A row of `forgotten`: how many bytes have been overwritten since the last rewrite.
const OVERWRITTEN: &str = "overwritten.internal";

/// Overwritten rows take space until so many writes, and more than there are objects, have followed the last rewrite.
const WRITES_BETWEEN_REWRITES: i64 = 100;
/// Or until they hold so many bytes, and more than half of the file.
const BYTES_BETWEEN_REWRITES: i64 = 4 << 20;

const OLDEST: &str = "SELECT min(revision) FROM changes";

const OLD_BYTES: &str = "
    SELECT coalesce(sum(octet_length(object) + octet_length(managed_fields)), 0) FROM versions
    WHERE revision IN (SELECT previous FROM changes)
";

const OVERWRITE: &str = "
    UPDATE versions SET
        object = zeroblob(octet_length(object)), managed_fields = zeroblob(octet_length(managed_fields)),
        spelling = zeroblob(octet_length(spelling))
    WHERE revision IN (SELECT previous FROM changes)
";
const DELETE: &str = "DELETE FROM versions WHERE revision NOT IN (SELECT revision FROM objects)";

/// The last change stays, since it holds the store's revision. No watch can reach it.
const FORGET: &str = "
    REPLACE INTO forgotten SELECT resource, max(revision) FROM changes GROUP BY resource;
    DELETE FROM changes WHERE revision < (SELECT max(revision) FROM changes);
    UPDATE changes SET previous = NULL;
";

/// Erases what is no longer needed. It fails at once, having changed nothing, if another connection is open. Otherwise
/// it may leave the file locked, so the connection must be closed next.
pub(super) fn erase(connection: &Connection) -> Result<()> {
    let number = |sql: &str| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    let has_strays = || Ok::<_, rusqlite::Error>(mark(connection, ERASED)? != Some(number(OLDEST)?));
    if !has_strays()? && number("SELECT count(previous) FROM changes")? == 0 {
        return Ok(());
    }
    // The checkpoint at the close syncs what is written here.
    connection.busy_timeout(Duration::ZERO)?;
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE",
    )?;
    let writes = number("SELECT max(revision) FROM changes")? - mark(connection, REWRITTEN)?.unwrap_or(0);
    let bytes = number(OLD_BYTES)? + mark(connection, OVERWRITTEN)?.unwrap_or(0);
    if has_strays()?
        || writes > WRITES_BETWEEN_REWRITES.max(number("SELECT count(*) FROM objects")?)
        || bytes > BYTES_BETWEEN_REWRITES.max(number("PRAGMA page_count")? * number("PRAGMA page_size")? / 2)
    {
        let unmark = format!("DELETE FROM forgotten WHERE resource IN ('{ERASED}', '{OVERWRITTEN}')");
        // From its next rewrite on, the file of an earlier kmend can shrink while it is in use, as a new one can.
        let rewrite = "PRAGMA auto_vacuum = INCREMENTAL; VACUUM";
        connection.execute_batch(&format!("{DELETE}; {FORGET} {unmark}; COMMIT; {rewrite}"))?;
        mark_as_rewritten(connection)
    } else {
        let marks = format!("REPLACE INTO forgotten VALUES ('{ERASED}', ({OLDEST})), ('{OVERWRITTEN}', {bytes})");
        connection.execute_batch(&format!("{OVERWRITE}; {FORGET} {marks}; COMMIT"))
    }
}

/// Notes that the file holds nothing but its rows, as a new one does.
pub(super) fn mark_as_rewritten(connection: &Connection) -> Result<()> {
    connection.execute_batch(&format!(
        "REPLACE INTO forgotten VALUES ('{ERASED}', ({OLDEST})), ('{REWRITTEN}', (SELECT max(revision) FROM changes))"
    ))
}

fn mark(connection: &Connection, name: &str) -> Result<Option<i64>> {
    connection.query_row("SELECT revision FROM forgotten WHERE resource = ?", [name], |row| row.get(0)).optional()
}
