//! A store on disk, which several processes may share.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use kmend_schema::Release;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row, params};

use super::sqlite_history::History;
use super::sqlite_recent::Recent;
use super::{Change, Draft, Key, Record, Result, Store, StoreError, sqlite_erase, sqlite_file};

pub(crate) struct Sqlite {
    connection: Connection,
    path: PathBuf,
    /// The last revision, once it has been read in this transaction.
    revision: Cell<Option<u64>>,
    recent: RefCell<Recent>,
    /// The first error of this transaction, which dooms it.
    failure: RefCell<Option<StoreError>>,
    history: History,
    /// Whether closing may erase old versions: not while the store is being made, or once it has shown damage.
    may_erase: Cell<bool>,
    /// Held from before the erasing until the connection, which is dropped first, has closed.
    closing: Option<File>,
}

impl Sqlite {
    /// Opens the store in a folder. If there is none, it is made for `release`, and `fill` writes its first objects.
    pub(crate) fn open(
        folder: &Path,
        syncs: bool,
        release: Release,
        fill: impl FnOnce(Sqlite) -> Result<()>,
    ) -> Result<Sqlite> {
        sqlite_file::create(folder, release, |connection, path| fill(Sqlite::new(connection, path.into())))?;
        Sqlite::open_existing(folder, syncs)
    }

    pub(crate) fn open_existing(folder: &Path, syncs: bool) -> Result<Sqlite> {
        let path = folder.join(sqlite_file::FILE_NAME);
        let store = Sqlite::new(sqlite_file::open(&path, syncs)?, path);
        store.may_erase.set(true);
        Ok(store)
    }

    /// The release to serve it as: its own, or the `chosen` one if that has the same minor version.
    pub(crate) fn release_for(&self, chosen: Option<Release>) -> Result<Release> {
        let found = self.release()?.unwrap_or_default();
        match chosen.unwrap_or(found) {
            wanted if wanted.minor() == found.minor() => Ok(wanted),
            wanted => Err(StoreError::OtherRelease { path: self.path.clone(), found, wanted }),
        }
    }

    pub(crate) fn exists(folder: &Path) -> bool {
        folder.join(sqlite_file::FILE_NAME).exists()
    }

    fn new(connection: Connection, path: PathBuf) -> Sqlite {
        Sqlite {
            connection,
            path,
            revision: Cell::new(None),
            recent: RefCell::default(),
            failure: RefCell::new(None),
            history: History::default(),
            may_erase: Cell::new(false),
            closing: None,
        }
    }

    fn fail(&self, error: StoreError) -> StoreError {
        if matches!(error, StoreError::Damaged { .. }) {
            self.may_erase.set(false);
        }
        self.recent.take();
        self.failure.borrow_mut().get_or_insert(error).clone()
    }

    /// Runs a statement, unless the transaction is doomed: SQLite may have ended it, and would commit the statement
    /// alone.
    fn query<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        if let Some(failure) = &*self.failure.borrow() {
            return Err(failure.clone());
        }
        let run = || self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>();
        run().map_err(|error| self.fail(sqlite_file::explain(&self.path, &error)))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.query(sql, params, |_| Ok(())).map(drop)
    }

    fn number(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.query(sql, params, |row| optional_revision(row, 0))?.pop().flatten().unwrap_or(0))
    }

    /// Outside a transaction, another process may change what has been read.
    fn remember(&self, note: impl FnOnce(&mut Recent)) {
        if !self.connection.is_autocommit() {
            note(&mut self.recent.borrow_mut());
        }
    }

    fn version(&self, revision: u64) -> Result<Record> {
        let sql = "SELECT checksum, object, managed_fields, spelling FROM versions WHERE revision = ?";
        let found = self.query(sql, [revision.cast_signed()], |row| {
            let text = |column| Ok::<_, rusqlite::Error>(Bytes::copy_from_slice(row.get_ref(column)?.as_bytes()?));
            Ok((row.get::<_, u32>(0)?, Draft { object: text(1)?, managers: text(2)?, spelling: row.get(3)? }))
        });
        match found?.pop() {
            Some((sum, content)) if sum == checksum(&content) => Ok(content.at(revision)),
            _ => {
                let cause = format!("the object with resource version {revision} is missing or fails its checksum");
                Err(self.fail(StoreError::Damaged { path: self.path.clone(), cause }))
            }
        }
    }

    fn range(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, u64)>> {
        if self.recent.borrow().is_empty(resource, namespace) {
            return Ok(Vec::new());
        }
        let (low, high) = Key::bounds(namespace, after);
        let sql =
            "SELECT path, revision FROM objects WHERE resource = ? AND path > ? AND path < ? ORDER BY path LIMIT ?";
        let shared = Arc::<str>::from(resource);
        let found = self.query(sql, params![resource, low, high, sql_limit(limit)], |row| {
            Ok((Key { resource: shared.clone(), path: row.get(0)? }, revision(row, 1)?))
        })?;
        if found.is_empty() && after.is_none() && limit > 0 {
            self.remember(|recent| recent.note_empty(resource, namespace));
        }
        Ok(found)
    }
}

impl Store for Sqlite {
    fn release(&self) -> Result<Option<Release>> {
        sqlite_file::release(&self.connection, &self.path).map(Some).map_err(|error| self.fail(error))
    }

    fn set_release(&mut self, release: Release) -> Result<()> {
        self.revision()?;
        let recorded = sqlite_file::record_release(&self.connection, release);
        recorded.map_err(|error| self.fail(sqlite_file::explain(&self.path, &error)))
    }

    fn revision(&self) -> Result<u64> {
        if self.revision.get().is_none() {
            self.revision.set(Some(self.number("SELECT max(revision) FROM changes", [])?));
        }
        Ok(self.revision.get().unwrap_or_default())
    }

    fn get(&self, key: &Key) -> Result<Option<Record>> {
        let Some(revision) = self.revision_of(key)? else { return Ok(None) };
        let known = self.recent.borrow().version(revision);
        let read = || self.version(revision).inspect(|record| self.remember(|recent| recent.note_version(record)));
        known.map_or_else(read, Ok).map(Some)
    }

    fn revision_of(&self, key: &Key) -> Result<Option<u64>> {
        if let Some(known) = self.recent.borrow().revision_of(key) {
            return Ok(known);
        }
        let sql = "SELECT revision FROM objects WHERE resource = ? AND path = ?";
        let found = Some(self.number(sql, params![key.resource, key.path])?).filter(|revision| *revision != 0);
        self.remember(|recent| recent.note_revision(key, found));
        Ok(found)
    }

    fn list(&self, resource: &str, namespace: &str, after: Option<&Key>, limit: usize) -> Result<Vec<(Key, Record)>> {
        let found = self.range(resource, namespace, after, limit)?;
        found.into_iter().map(|(key, revision)| Ok((key, self.version(revision)?))).collect()
    }

    fn keys(&self, resource: &str, namespace: &str, after: Option<&Key>) -> Result<Vec<Key>> {
        Ok(self.range(resource, namespace, after, usize::MAX)?.into_iter().map(|(key, _)| key).collect())
    }

    fn dependents(&self, uid: &str, after: Option<&Key>, limit: usize) -> Result<Vec<Key>> {
        let sql = "SELECT resource, path FROM owners WHERE uid = ? AND (resource, path) > (?, ?) \
            ORDER BY resource, path LIMIT ?";
        let (resource, path) = after.map_or(("", ""), |key| (&key.resource, &key.path));
        self.query(sql, params![uid, resource, path, sql_limit(limit)], |row| {
            Ok(Key { resource: row.get(0)?, path: row.get(1)? })
        })
    }

    fn changes(&self, resource: &str, after: u64, limit: usize) -> Result<Option<Vec<Change>>> {
        if after < self.number("SELECT revision FROM forgotten WHERE resource = ?", [resource])? {
            return Ok(None);
        }
        let sql = "SELECT revision, path, previous, removed FROM changes WHERE revision > ? AND resource = ? \
            ORDER BY revision LIMIT ?";
        let after = i64::try_from(after).unwrap_or(i64::MAX);
        let rows = self.query(sql, params![after, resource, sql_limit(limit)], |row| {
            let key = Key { resource: resource.into(), path: row.get(1)? };
            Ok((revision(row, 0)?, key, optional_revision(row, 2)?, row.get::<_, bool>(3)?))
        })?;
        let changes = rows.into_iter().map(|(revision, key, previous, removed)| {
            let before = previous.map(|previous| self.version(previous)).transpose()?;
            Ok(Change { revision, key, before, after: (!removed).then(|| self.version(revision)).transpose()? })
        });
        changes.collect::<Result<_>>().map(Some)
    }

    fn write(&mut self, key: Key, before: Option<Record>, after: Option<Draft>) -> Result<Change> {
        let change = Change::new(self.revision()? + 1, key, before, after);
        let (Key { resource, path }, revision) = (&change.key, change.revision.cast_signed());
        let (lost, present) = change.owners()?;
        self.history.add(&change);
        self.recent.get_mut().forget(&change.key);
        self.revision.set(Some(change.revision));
        if let Some(Record { content, .. }) = &change.after {
            let (object, managers) = (ValueRef::Text(&content.object), ValueRef::Text(&content.managers));
            let row = params![revision, checksum(content), object, managers, content.spelling];
            self.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", row)?;
            self.execute("REPLACE INTO objects VALUES (?, ?, ?)", params![resource, path, revision])?;
        } else {
            self.execute("DELETE FROM objects WHERE resource = ? AND path = ?", params![resource, path])?;
        }
        for uid in lost {
            self.execute(
                "DELETE FROM owners WHERE uid = ? AND resource = ? AND path = ?",
                params![uid, resource, path],
            )?;
        }
        for uid in present {
            self.execute("INSERT OR IGNORE INTO owners VALUES (?, ?, ?)", params![uid, resource, path])?;
        }
        let previous = change.before.as_ref().map(|record| record.revision.cast_signed());
        let row = params![revision, resource, path, previous, change.after.is_none()];
        self.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", row)?;
        Ok(change)
    }

    fn is_durable(&self) -> bool {
        true
    }

    fn begin(&mut self, writes: bool) -> Result<()> {
        self.revision.set(None);
        self.execute(if writes { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])
    }

    fn commit(&mut self) -> Result<()> {
        self.recent.take();
        let trim = self.history.due().filter(|_| self.failure.borrow().is_none());
        let tidied = trim.map_or(Ok(()), |trim| trim(&self.connection));
        let tidied = tidied.map_err(|error| self.fail(sqlite_file::explain(&self.path, &error)));
        let outcome = tidied.and_then(|()| self.execute("COMMIT", []));
        if self.failure.take().is_some() && !self.connection.is_autocommit() {
            // If this fails too, the next BEGIN does, and reports it.
            let _ = self.connection.execute_batch("ROLLBACK");
        }
        outcome
    }
}

/// Processes close one at a time, so the last of them finds itself alone. What fails here is left to the next one.
impl Drop for Sqlite {
    fn drop(&mut self) {
        if self.may_erase.get() && self.connection.is_autocommit() {
            self.closing = self.path.parent().and_then(|folder| sqlite_file::lock(folder).ok());
            let _ = sqlite_erase::erase(&self.connection);
        }
    }
}

fn checksum(content: &Draft) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&content.object);
    hasher.update(&content.managers);
    hasher.finalize()
}

fn revision(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn optional_revision(row: &Row, column: usize) -> rusqlite::Result<Option<u64>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(i64::cast_unsigned))
}

fn sql_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}
