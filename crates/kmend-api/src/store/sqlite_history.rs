//! How much history a store on disk keeps, and the dropping of the rest.
//!
//! The limits hold for what came before a commit. The commit's own changes all stay, and later commits drop them only
//! twice as fast as they write. So a watcher that was up to date has the time to read a large commit.

use rusqlite::{Connection, Result, params};

use super::{Change, sqlite_erase};

/// History ends at whichever of these it reaches first.
const HISTORY: Amount = Amount { changes: 2000, bytes: 32 << 20 };
/// So much is written between two looks at the history.
const SLACK: Amount = Amount { changes: 250, bytes: 4 << 20 };
/// So many unused pages, of 8 KiB, are kept for later writes. With more, all go back to the file system.
const SPARE_PAGES: i64 = 2048;

/// Each change up to a revision, with the size of the version that only it needs.
const SIZES: &str = "
    SELECT changes.revision, coalesce(octet_length(object) + octet_length(managed_fields), 0)
    FROM changes LEFT JOIN versions ON versions.revision = previous WHERE changes.revision <= ?
";

#[derive(Clone, Copy, Default)]
struct Amount {
    changes: i64,
    /// Those of the versions that the changes have replaced or removed.
    bytes: i64,
}

/// What one connection has added to the history.
#[derive(Default)]
pub(super) struct History {
    /// The store's revision before the open transaction's first write.
    start: Option<i64>,
    since_trimming: Amount,
    /// A command may make only one commit, so a connection's first one trims too.
    has_trimmed: bool,
}

impl History {
    pub(super) fn add(&mut self, change: &Change) {
        self.start.get_or_insert(change.revision.cast_signed() - 1);
        self.since_trimming.changes += 1;
        self.since_trimming.bytes += change.before.as_ref().map_or(0, |record| record.content.len() as i64);
    }

    /// To be called at the end of each transaction. Gives the trimming that is due within it, if any.
    pub(super) fn due(&mut self) -> Option<impl FnOnce(&Connection) -> Result<()> + use<>> {
        let (start, written) = (self.start.take()?, self.since_trimming);
        if self.has_trimmed && written.changes < SLACK.changes && written.bytes < SLACK.bytes {
            return None;
        }
        *self = History { has_trimmed: true, ..History::default() };
        Some(move |connection: &Connection| trim(connection, start, written))
    }
}

fn trim(connection: &Connection, start: i64, written: Amount) -> Result<()> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    let oldest = number("SELECT min(revision) FROM changes")?;
    let mut cut = (start - HISTORY.changes).min(oldest - 1 + 2 * written.changes);
    if written.bytes > 0
        && let Some(excess) = first_beyond(connection, start, "DESC", HISTORY)?
    {
        let most = Amount { changes: i64::MAX, bytes: 2 * written.bytes };
        cut = cut.max(first_beyond(connection, excess, "ASC", most)?.unwrap_or(excess));
    }
    if cut < oldest {
        return Ok(());
    }
    // Where no version goes with the changes, none is left to be erased.
    let sql = "UPDATE forgotten SET revision = ?1 + 1 WHERE resource = ?2 AND revision = ?3 \
        AND NOT EXISTS (SELECT 1 FROM changes WHERE revision <= ?1 AND previous NOT NULL)";
    connection.execute(sql, params![cut, sqlite_erase::ERASED, oldest])?;
    for sql in [
        "DELETE FROM versions WHERE revision IN (SELECT previous FROM changes WHERE revision <= ?)",
        "REPLACE INTO forgotten SELECT resource, max(revision) FROM changes WHERE revision <= ? GROUP BY resource",
        "DELETE FROM changes WHERE revision <= ?",
    ] {
        connection.execute(sql, [cut])?;
    }
    if number("PRAGMA freelist_count")? > SPARE_PAGES {
        // It frees one page for each row that is asked of it.
        connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    }
    Ok(())
}

/// The change at which the sizes, summed in this order, pass `most.bytes`. It looks at `most.changes` up to `last`.
fn first_beyond(connection: &Connection, last: i64, order: &str, most: Amount) -> Result<Option<i64>> {
    let mut statement = connection.prepare_cached(&format!("{SIZES} ORDER BY changes.revision {order} LIMIT ?"))?;
    let (mut rows, mut total) = (statement.query([last, most.changes])?, 0);
    while let Some(row) = rows.next()? {
        total += row.get::<_, i64>(1)?;
        if total > most.bytes {
            return row.get(0).map(Some);
        }
    }
    Ok(None)
}
