//! `create secret tls` and `create secret docker-registry`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kmend_api::forms;
use serde_json::Value;

use super::data::Data;
use crate::error::Error;
use crate::source::Source;

const DOCKER_CONFIG: &str = ".dockerconfigjson";

/// A Secret of a certificate and its private key, both in PEM. If `hashed`, its name ends in a hash of its content.
pub fn tls_secret(name: &str, certificate: &Source, key: &Source, hashed: bool) -> Result<Value, Error> {
    let mut data = Data::default();
    data.add("tls.crt", certificate.bytes().into())?;
    data.add("tls.key", key.bytes().into())?;
    let secret = data.secret(name, "kubernetes.io/tls", hashed);
    let Some(problem) = forms::key_pair(&secret) else { return Ok(secret) };
    let (first, second) = (certificate.name(), key.name());
    let error = Error::new(format!("{first:?} and {second:?} are not a certificate and its key: {problem}"));
    let hint = |file: &Source| {
        let how = match file.bytes() {
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "as ASCII, without a byte order mark",
            bytes if bytes.contains(&b'\r') && !bytes.contains(&b'\n') => "with lines that end in LF or CRLF",
            _ => return None,
        };
        Some(format!("save {:?} {how}", file.name()))
    };
    Err([certificate, key].into_iter().filter_map(hint).fold(error, Error::with_hint))
}

/// The flags of `create secret docker-registry`. An empty text is one that was not given.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RegistryLogin {
    /// The registry's address.
    pub server: String,
    /// Who logs in.
    pub username: String,
    /// Their password.
    pub password: String,
    /// Their address.
    pub email: String,
    /// Files in place of all that, each as `[KEY=]PATH`. The usual key is `.dockerconfigjson`.
    pub files: Vec<String>,
}

impl RegistryLogin {
    /// The Secret. If `hashed`, its name ends in a hash of its content.
    pub fn secret(&self, name: &str, hashed: bool) -> Result<Value, Error> {
        let mut data = Data::default();
        for file in &self.files {
            data.add_file(&if file.contains('=') { file.clone() } else { format!("{DOCKER_CONFIG}={file}") })?;
        }
        if self.files.is_empty() {
            data.add(DOCKER_CONFIG, self.config()?.into())?;
        }
        Ok(data.secret(name, "kubernetes.io/dockerconfigjson", hashed))
    }

    /// Docker's `config.json`. Its bytes are the Secret's value, so the order of its keys counts.
    fn config(&self) -> Result<String, Error> {
        let RegistryLogin { server, username, password, email, .. } = self;
        let needed = [("username", username), ("password", password), ("server", server)];
        if let Some((flag, _)) = needed.iter().find(|(_, value)| value.is_empty()) {
            let error = Error::new(format!("--docker-{flag} is missing or empty"));
            return Err(error.with_hint("give it, or a config.json by --from-file"));
        }
        let quoted = |text: &str| kmend_manifest::to_json(&text.into());
        let auth = STANDARD.encode(format!("{username}:{password}"));
        let fields = [("username", username), ("password", password), ("email", email), ("auth", &auth)];
        let given = fields.iter().filter(|(_, value)| !value.is_empty());
        let entry: Vec<String> = given.map(|(key, value)| format!("\"{key}\":{}", quoted(value))).collect();
        Ok(format!(r#"{{"auths":{{{}:{{{}}}}}}}"#, quoted(server), entry.join(",")))
    }
}

/// The password is left out.
impl std::fmt::Debug for RegistryLogin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RegistryLogin").field("server", &self.server).finish_non_exhaustive()
    }
}
