//! Making and opening a store's file. `docs/store.md` describes the format.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::Duration;

use kmend_schema::{Release, ReleaseError};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{Result, StoreError, sqlite_erase};

pub(super) const FILE_NAME: &str = "store.db";
const FORMAT: u32 = 2;
/// "kmnd", in the header of every store.
const APPLICATION_ID: u32 = 0x6b6d_6e64;
const PATIENCE: Duration = Duration::from_secs(300);

const TABLES: &str = "
    CREATE TABLE objects (
        resource TEXT NOT NULL, path TEXT NOT NULL, revision INTEGER NOT NULL, PRIMARY KEY (resource, path)
    ) WITHOUT ROWID;
    CREATE TABLE versions (
        revision INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, object TEXT NOT NULL, managed_fields TEXT NOT NULL,
        spelling TEXT NOT NULL
    );
    CREATE TABLE owners (
        uid TEXT NOT NULL, resource TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (uid, resource, path)
    ) WITHOUT ROWID;
    CREATE TABLE changes (
        revision INTEGER PRIMARY KEY, resource TEXT NOT NULL, path TEXT NOT NULL, previous INTEGER,
        removed INTEGER NOT NULL
    );
    CREATE TABLE forgotten (resource TEXT PRIMARY KEY, revision INTEGER NOT NULL) WITHOUT ROWID;
";

/// Opens a store that exists. Nothing is written until it has shown itself to be one, in a known format.
pub(super) fn open(path: &Path, syncs: bool) -> Result<Connection> {
    let sqlite = |error| explain(path, &error);
    let connection = connect(path).map_err(sqlite)?;
    let header = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0)).map_err(sqlite);
    let (application, found) = (header("application_id")?.cast_unsigned(), header("user_version")?.cast_unsigned());
    if application != APPLICATION_ID || found == 0 {
        return Err(StoreError::Damaged { path: path.into(), cause: "it does not start as a store does".to_owned() });
    }
    if found > FORMAT {
        return Err(StoreError::Newer { path: path.into(), found, known: FORMAT });
    }
    let level = if syncs { "FULL" } else { "OFF" };
    // On macOS only a full sync empties the drive's own cache. A log that one large commit has grown shrinks to 16 MiB.
    let settings = "PRAGMA fullfsync = ON; PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 16777216";
    connection.execute_batch(&format!("PRAGMA synchronous = {level}; {settings}")).map_err(sqlite)?;
    Ok(connection)
}

/// The release that a store was made for, or last moved to.
pub(super) fn release(connection: &Connection, path: &Path) -> Result<Release> {
    let sqlite = |error| explain(path, &error);
    if connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0)).map_err(sqlite)? == 1 {
        return Ok(Release::V1_34);
    }
    let version: String =
        connection.query_row("SELECT version FROM kubernetes", [], |row| row.get(0)).map_err(sqlite)?;
    version.parse().map_err(|error| match error {
        ReleaseError::OutOfRange { .. } => StoreError::UnknownRelease { path: path.into(), found: version },
        _ => StoreError::Damaged { path: path.into(), cause: error.to_string() },
    })
}

/// Also brings a store of format 1, which lacks only this, to today's format.
pub(super) fn record_release(connection: &Connection, release: Release) -> rusqlite::Result<()> {
    connection.execute_batch(&format!(
        "CREATE TABLE IF NOT EXISTS kubernetes (version TEXT NOT NULL); DELETE FROM kubernetes;
         PRAGMA user_version = {FORMAT}"
    ))?;
    connection.execute("INSERT INTO kubernetes VALUES (?)", [release.version()]).map(drop)
}

/// Makes the store unless it exists. It is built and filled under another name, so that a kill leaves it whole or
/// absent.
pub(super) fn create(
    folder: &Path,
    release: Release,
    fill: impl FnOnce(Connection, &Path) -> Result<()>,
) -> Result<()> {
    let io = |error: io::Error| StoreError::Io { path: folder.into(), cause: error.to_string() };
    let path = folder.join(FILE_NAME);
    if path.try_exists().map_err(io)? {
        return Ok(());
    }
    private_folder(folder).map_err(io)?;
    let _lock = lock(folder).map_err(io)?;
    if path.try_exists().map_err(io)? {
        return Ok(());
    }
    // The log of a store that was deleted by hand would be replayed into the new one.
    for leftover in [".new", ".new-wal", ".new-shm", "-wal", "-shm"] {
        match fs::remove_file(folder.join(format!("{FILE_NAME}{leftover}"))) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(io(error)),
            _ => {}
        }
    }
    let draft = folder.join(format!("{FILE_NAME}.new"));
    private_file(&draft).map_err(io)?;
    let sqlite = |error| explain(&draft, &error);
    let connection = connect(&draft).map_err(sqlite)?;
    let settings = "PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; \
        PRAGMA auto_vacuum = INCREMENTAL";
    connection
        .execute_batch(&format!("{settings}; BEGIN; PRAGMA application_id = {APPLICATION_ID}; {TABLES}"))
        .and_then(|()| record_release(&connection, release))
        .and_then(|()| connection.execute_batch("COMMIT"))
        .map_err(sqlite)?;
    fill(connection, &draft)?;
    connect(&draft)
        .and_then(|connection| {
            connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")?;
            sqlite_erase::mark_as_rewritten(&connection)
        })
        .map_err(sqlite)?;
    private_file(&draft).and_then(|file| file.sync_all()).and_then(|()| fs::rename(&draft, &path)).map_err(io)?;
    // Not every system can sync a folder.
    for folder in folder.ancestors().take(2) {
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// Shuts out the other processes that are making or closing the store, until the file is dropped.
pub(super) fn lock(folder: &Path) -> io::Result<File> {
    let file = private_file(&folder.join("lock"))?;
    file.lock().map(|()| file)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // A relative path that starts with `file:` would be read as a URI.
    let path = Path::new(".").join(path);
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    connection.pragma_update(None, "secure_delete", true)?;
    connection.set_prepared_statement_cache_capacity(32);
    // Otherwise SQLite compiles a statement again each time that its `LIMIT ?` is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

fn private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).truncate(false).open(path)
}

/// Says what an SQLite error means for the store's user.
pub(super) fn explain(path: &Path, error: &rusqlite::Error) -> StoreError {
    let path = path.to_owned();
    let cause = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => "the disk is full".to_owned(),
        Some(ErrorCode::ReadOnly) => "it or its folder is read-only".to_owned(),
        Some(ErrorCode::CannotOpen) => "it cannot be opened; check that it and its folder are writable".to_owned(),
        Some(ErrorCode::SystemIoFailure) => "reading or writing failed; the disk may be full".to_owned(),
        Some(ErrorCode::DatabaseBusy) => format!("another process has held it for {} seconds", PATIENCE.as_secs()),
        // A missing table, a broken constraint and a value of the wrong type can only come from damage too.
        None
        | Some(
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown | ErrorCode::ConstraintViolation,
        ) => return StoreError::Damaged { path, cause: error.to_string() },
        Some(_) => error.to_string(),
    };
    StoreError::Io { path, cause }
}
