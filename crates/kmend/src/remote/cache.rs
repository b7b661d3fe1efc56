//! A cluster's discovery and OpenAPI documents, kept on disk.
//!
//! A copy is used only if the cluster has just named its hash, in a URL or by answering 304 to its `ETag`. So none is
//! ever stale, and a cache that cannot be read or written costs only time.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use etcetera::BaseStrategy;
use kmend_api::{Body, Method, Request, Response};
use sha2::{Digest, Sha256};

use super::wire::header;

pub(super) struct Cache {
    folder: Option<PathBuf>,
}

/// A document. Its file has a line with a checksum and the version, and then the body.
struct Saved {
    version: String,
    body: Bytes,
}

impl Cache {
    pub(super) fn of(server: &str) -> Cache {
        let base = etcetera::choose_base_strategy().ok();
        Cache { folder: base.map(|base| base.cache_dir().join("kmend").join(file_name(server))) }
    }

    /// Answers from a copy if that is right, and else by `send`.
    pub(super) fn through<E>(
        &self,
        mut request: Request,
        send: impl Fn(Request) -> Result<Response, E>,
    ) -> Result<Response, E> {
        let is_document = matches!(request.path.as_str(), "/api" | "/apis") || request.path.starts_with("/openapi/v3");
        let Some(folder) = self.folder.as_ref().filter(|_| is_document && request.method == Method::Get) else {
            return send(request);
        };
        let file = folder.join(file_name(&format!("{} {}", request.path, request.accept)));
        let (hash, copy) = (request.param("hash").map(str::to_owned), Saved::read(&file));
        match &copy {
            Some(copy) if hash.as_ref() == Some(&copy.version) => return Ok(copy.response()),
            Some(copy) if hash.is_none() => request.if_none_match = Some(copy.version.clone()),
            _ => {}
        }
        let response = send(request.clone())?;
        let version = hash.as_deref().or(header(&response, "etag"));
        match (response.code, &response.body, copy, version) {
            (304, _, Some(copy), _) => return Ok(copy.response()),
            // The document has changed since its hash was read.
            (301, _, _, _) if hash.is_some() => {
                request.query.clear();
                return send(request);
            }
            (200, Body::Bytes(body), _, Some(version)) => {
                let _ = Saved { version: version.to_owned(), body: body.clone() }.write(folder, &file);
            }
            _ => {}
        }
        Ok(response)
    }
}

impl Saved {
    fn read(file: &Path) -> Option<Saved> {
        let bytes = Bytes::from(fs::read(file).ok()?);
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let (checksum, version) = str::from_utf8(&bytes[..end]).ok()?.split_once(' ')?;
        let body = bytes.slice(end + 1..);
        (checksum.parse() == Ok(crc32fast::hash(&body))).then(|| Saved { version: version.to_owned(), body })
    }

    fn write(&self, folder: &Path, file: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(format!("{} {}\n", crc32fast::hash(&self.body), self.version).as_bytes())?;
        draft.write_all(&self.body)?;
        draft.persist(file)?;
        Ok(())
    }

    fn response(&self) -> Response {
        Response::new(200, self.body.clone())
    }
}

/// A name for a file or a folder that stands for any text.
pub(crate) fn file_name(key: &str) -> String {
    Sha256::digest(key)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
