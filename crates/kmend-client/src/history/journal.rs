//! The folder of one target's journal: a numbered file for each command, of which the oldest go.

use std::fmt;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use kmend_api::{Cluster, Request};
use sha2::{Digest, Sha256};

use super::address::Address;
use super::format::{self, FORMAT, Header, Identity, State, Written};
use super::running;
use crate::error::Error;
use crate::json::text;
use crate::session::{Session, lock};

const MOST_COMMANDS: usize = 200;
const MOST_BYTES: u64 = 128 << 20;

/// So many bytes of lines may wait for one write to the file.
const MOST_HELD: usize = 128 << 10;

/// Where the writes to one cluster are recorded. Nothing is read or made until it is needed.
pub struct Journal<'a> {
    folder: PathBuf,
    cluster: &'a dyn Cluster,
    authority: Vec<u8>,
    most_bytes: u64,
    identity: OnceLock<Identity>,
    /// The command that is being undone, for the header of the one that does so.
    pub(super) undoing: Mutex<Option<u64>>,
}

/// One command, as its file has it.
pub(super) struct Entry {
    pub(super) id: u64,
    pub(super) header: Header,
    pub(super) state: State,
    pub(super) objects: Vec<Written>,
}

impl Entry {
    /// Whether the command is known to have changed none of the objects that were read.
    pub(super) fn is_idle(&self) -> bool {
        self.objects.is_empty() && matches!(self.state, State::Finished | State::Running | State::Interrupted)
    }
}

impl<'a> Journal<'a> {
    /// The journal in a folder. `cluster` is asked once for the UID of `kube-system`, and commands that went to a
    /// cluster with another are passed over.
    pub fn new(folder: impl Into<PathBuf>, cluster: &'a dyn Cluster) -> Journal<'a> {
        let (authority, identity, undoing) = Default::default();
        Journal { folder: folder.into(), cluster, authority, most_bytes: MOST_BYTES, identity, undoing }
    }

    /// Gives the cluster's certificate authority, which tells it from another where that UID may not be read.
    pub fn with_authority(self, authority: Vec<u8>) -> Journal<'a> {
        Journal { authority, ..self }
    }

    /// Keeps no more than this many bytes, instead of 128 MiB.
    pub fn with_limit(self, most_bytes: u64) -> Journal<'a> {
        Journal { most_bytes, ..self }
    }

    fn identity(&self) -> Result<&Identity, Error> {
        if let Some(known) = self.identity.get() {
            return Ok(known);
        }
        let uid = match Session::new(self.cluster).send(Request::get("/api/v1/namespaces/kube-system")) {
            Ok(namespace) => text(&namespace["metadata"]["uid"]).to_owned(),
            Err(error) if error.has_code(403) || error.is_not_found() => String::new(),
            Err(error) => return Err(error),
        };
        Ok(self.identity.get_or_init(|| Identity { uid, authority: self.fingerprint() }))
    }

    fn fingerprint(&self) -> String {
        let digest = Some(self.authority.trim_ascii()).filter(|pem| !pem.is_empty()).map(Sha256::digest);
        digest.iter().flatten().map(|byte| format!("{byte:02x}")).collect()
    }

    fn file(&self, id: u64) -> PathBuf {
        self.folder.join(format!("{id}.jsonl"))
    }

    /// The number and the size of each file, oldest first.
    fn files(&self) -> io::Result<Vec<(u64, u64)>> {
        let numbered = |file: fs::DirEntry| {
            let id: u32 = file.file_name().to_str()?.strip_suffix(".jsonl")?.parse().ok()?;
            Some((id.into(), file.metadata().ok()?.len()))
        };
        let mut files: Vec<_> = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listing => listing?.flatten().filter_map(numbered).collect(),
        };
        files.sort_unstable();
        Ok(files)
    }

    /// The numbers of the files, newest first.
    pub(super) fn ids(&self) -> Result<Vec<u64>, Error> {
        Ok(self.files().map_err(|cause| unreadable(&self.folder, &cause))?.iter().rev().map(|file| file.0).collect())
    }

    /// A command with those of its objects that are `wanted`. `None` if there is no such command for this cluster.
    pub(super) fn entry(&self, id: u64, wanted: &dyn Fn(&Address) -> bool) -> Result<Option<Entry>, Error> {
        let path = self.file(id);
        let failed = |cause| unreadable(&path, &cause);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.map_err(failed)?,
        };
        let is_running = running::is_marked(&file, &path);
        let (mut file, mut first, mut rest) = (BufReader::new(file), Vec::new(), Vec::new());
        file.read_until(b'\n', &mut first).map_err(failed)?;
        if !first.ends_with(b"\n") {
            return Ok(None);
        }
        let header: Header = serde_json::from_slice(&first).unwrap_or_default();
        let (state, objects) = match header.format {
            0 => (State::Damaged, Vec::new()),
            FORMAT if !self.identity()?.is(&header.cluster) => return Ok(None),
            FORMAT => file.read_to_end(&mut rest).map(|_| format::read(&rest, wanted)).map_err(failed)?,
            _ => (State::Newer, Vec::new()),
        };
        let state = if is_running && state == State::Interrupted { State::Running } else { state };
        Ok(Some(Entry { id, header, state, objects }))
    }

    /// Makes the file of a new command, under the next free number.
    pub(super) fn begin(&self, command: &str) -> io::Result<Draft> {
        let unknown = |_| Identity { uid: String::new(), authority: self.fingerprint() };
        let header = Header {
            format: FORMAT,
            time: jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
            command: command.to_owned(),
            cluster: self.identity().cloned().unwrap_or_else(unknown),
            undoes: lock(&self.undoing).take(),
        };
        let (mut folder, mut new) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            std::os::unix::fs::OpenOptionsExt::mode(&mut new, 0o600);
        }
        folder.recursive(true).create(&self.folder)?;
        let mut earlier = self.files()?;
        // A command that was killed has not made room for itself.
        self.trim(&mut earlier, None);
        let mut id = earlier.last().map_or(1, |file| file.0 + 1);
        let file = loop {
            match new.write(true).create_new(true).open(self.file(id)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => id += 1,
                file => break file?,
            }
        };
        running::mark(&file);
        let (held, most_bytes) = (Vec::new(), self.most_bytes);
        let mut draft = Draft { id, file, held, length: 0, header_length: 0, most_bytes, earlier };
        let line = serde_json::to_string(&header)? + "\n";
        draft.append(line.as_bytes(), false).inspect_err(|_| _ = fs::remove_file(self.file(id)))?;
        draft.header_length = draft.length;
        Ok(draft)
    }

    /// Closes a command's file, and removes it unless it `is_kept`.
    pub(super) fn finish(&self, mut draft: Draft, is_kept: bool) {
        match is_kept {
            true => self.trim(&mut draft.earlier, Some(draft.length)),
            false => _ = fs::remove_file(self.file(draft.id)),
        }
    }

    /// Removes the oldest files until the rest, with a `new` one of this size, are within the limits.
    fn trim(&self, files: &mut Vec<(u64, u64)>, new: Option<u64>) {
        let mut bytes: u64 = files.iter().map(|file| file.1).chain(new).sum();
        while !files.is_empty() && (bytes > self.most_bytes || files.len() + new.iter().len() > MOST_COMMANDS) {
            let (id, size) = files.remove(0);
            bytes -= size;
            let _ = fs::remove_file(self.file(id));
        }
    }

    /// Where its files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

impl fmt::Debug for Journal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").field("folder", &self.folder).finish_non_exhaustive()
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot read the history in {}: {cause}", path.display()))
}

/// The file of the command that is running.
pub(super) struct Draft {
    id: u64,
    file: File,
    /// The last lines, which are not in the file yet.
    held: Vec<u8>,
    /// The file's length with those.
    pub(super) length: u64,
    header_length: u64,
    most_bytes: u64,
    earlier: Vec<(u64, u64)>,
}

impl Draft {
    /// Adds a line. Unless it `may_wait` for a [flush](Draft::flush), it is in the file when this returns.
    pub(super) fn append(&mut self, line: &[u8], may_wait: bool) -> io::Result<()> {
        if self.length + line.len() as u64 > self.most_bytes {
            return Err(io::Error::other(format!("its objects take more than {} bytes", self.most_bytes)));
        }
        // The newest line stays held, since it may yet be taken away.
        if self.held.len() > MOST_HELD {
            self.flush()?;
        }
        self.held.extend_from_slice(line);
        self.length += line.len() as u64;
        if may_wait { Ok(()) } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.held)?;
        self.held.clear();
        Ok(())
    }

    /// Takes away the last line, which began at this length.
    pub(super) fn rewind(&mut self, length: u64) -> io::Result<()> {
        match self.held.len().checked_sub((self.length - length) as usize) {
            Some(left) => self.held.truncate(left),
            None => self.truncate(length)?,
        }
        self.length = length;
        Ok(())
    }

    /// Leaves only the header, and then this line.
    pub(super) fn start_over(&mut self, line: &[u8]) -> io::Result<()> {
        (self.held, self.length) = (Vec::new(), self.header_length);
        self.truncate(self.length)?;
        self.append(line, false)
    }

    /// The file is not in append mode, in which Windows would refuse this.
    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file.set_len(length)?;
        self.file.seek(SeekFrom::Start(length)).map(drop)
    }
}
