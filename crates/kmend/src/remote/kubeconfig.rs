//! Reads and merges kubeconfig files, as client-go's `clientcmd` does. A null or an empty value is an absent one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use kmend_client::Error;
use kmend_manifest::Position;
use serde::Deserialize;
use serde_json::Value;

/// What one context says. None of these types is `Debug`, since they hold credentials.
pub(super) struct Settings {
    pub(super) cluster: Cluster,
    pub(super) user: User,
    pub(super) namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Cluster {
    pub(super) server: String,
    pub(super) tls_server_name: String,
    pub(super) insecure_skip_tls_verify: bool,
    certificate_authority: PathBuf,
    certificate_authority_data: String,
    pub(super) proxy_url: String,
    pub(super) disable_compression: bool,
    pub(super) extensions: Vec<Extension>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Extension {
    pub(super) name: String,
    pub(super) extension: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct User {
    client_certificate: PathBuf,
    client_certificate_data: String,
    client_key: PathBuf,
    client_key_data: String,
    pub(super) token: String,
    #[serde(rename = "tokenFile")]
    pub(super) token_file: PathBuf,
    pub(super) username: String,
    pub(super) password: String,
    pub(super) auth_provider: Option<AuthProvider>,
    pub(super) exec: Option<Exec>,
    #[serde(rename = "as")]
    pub(super) as_user: String,
    pub(super) as_uid: String,
    pub(super) as_groups: Vec<String>,
    pub(super) as_user_extra: BTreeMap<String, Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AuthProvider {
    pub(super) name: String,
    pub(super) config: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Exec {
    pub(super) api_version: String,
    pub(super) command: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<Variable>,
    pub(super) install_hint: String,
    pub(super) provide_cluster_info: bool,
    pub(super) interactive_mode: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    cluster: String,
    user: String,
    namespace: String,
}

/// An entry of any of the three lists.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: String,
    cluster: Cluster,
    user: User,
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    clusters: Vec<Entry>,
    users: Vec<Entry>,
    contexts: Vec<Entry>,
    current_context: String,
}

/// The settings of a context, or of the current one, in a file or else in the user's usual files. The first file that
/// has an entry gives all of it.
pub(super) fn load(file: Option<&Path>, context: Option<&str>) -> Result<Settings, Error> {
    let paths = file.map_or_else(usual_files, |file| Ok(vec![file.to_owned()]))?;
    let mut files: Vec<File> = paths.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let names: Vec<&str> = files.iter().flat_map(|file| &file.contexts).map(|entry| entry.name.as_str()).collect();
    let choices = match names.is_empty() {
        true => "it has no contexts at all".to_owned(),
        false => format!("choose one with --context: {}", names.join(", ")),
    };
    let current = || files.iter().map(|file| file.current_context.as_str()).find(|name| !name.is_empty());
    let name = context.or_else(current).map(str::to_owned);
    let name = name.ok_or_else(|| Error::new("the kubeconfig has no current context").with_hint(&choices))?;
    let context = take(files.iter_mut().map(|file| &mut file.contexts), "context", &name)?
        .ok_or_else(|| Error::new(format!("the kubeconfig has no context {name:?}")).with_hint(&choices))?
        .context;
    let cluster = take(files.iter_mut().map(|file| &mut file.clusters), "cluster", &context.cluster)?
        .ok_or_else(|| Error::new(format!("the kubeconfig has no cluster {:?}", context.cluster)))?
        .cluster;
    let user = take(files.iter_mut().map(|file| &mut file.users), "user", &context.user)?.unwrap_or_default().user;
    Ok(Settings { cluster, user, namespace: context.namespace })
}

fn take<'a>(lists: impl Iterator<Item = &'a mut Vec<Entry>>, what: &str, name: &str) -> Result<Option<Entry>, Error> {
    for list in lists {
        let mut found = list.extract_if(.., |entry| entry.name == name);
        match (found.next(), found.next()) {
            (None, _) => {}
            (entry, None) => return Ok(entry),
            _ => return Err(Error::new(format!("a kubeconfig has the {what} {name:?} twice"))),
        }
    }
    Ok(None)
}

/// Those of the files in `KUBECONFIG` that exist, or else `~/.kube/config`.
fn usual_files() -> Result<Vec<PathBuf>, Error> {
    let mut files: Vec<PathBuf> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => etcetera::home_dir().into_iter().map(|home| home.join(".kube").join("config")).collect(),
    };
    files.retain(|file| file.exists());
    if files.is_empty() {
        return Err(Error::new("there is no kubeconfig, in $KUBECONFIG or in ~/.kube/config")
            .with_hint("give --kubeconfig FILE"));
    }
    Ok(files)
}

/// Only the first document counts. A parser's own words are left out of errors, since they may quote a token.
fn read(path: &Path) -> Result<File, Error> {
    let bytes = fs::read(path).map_err(|cause| Error::new(format!("cannot read the kubeconfig {path:?}: {cause}")))?;
    let malformed =
        |at: Position| format!("the kubeconfig {path:?} is malformed at line {}, column {}", at.line, at.column);
    let Some(document) = kmend_manifest::read(&bytes).into_iter().next() else { return Ok(File::default()) };
    let (mut value, origin) = document.map_err(|fault| Error::new(malformed(fault.position())))?.into_parts();
    drop_nulls(&mut value);
    let mut file: File = serde_path_to_error::deserialize(value).map_err(|fault| {
        let field = fault.path().to_string();
        Error::new(format!("{}: {field} has the wrong type", malformed(origin.root().locate(&field).span().start)))
    })?;
    file.resolve_paths(path.parent().unwrap_or(Path::new("")));
    Ok(file)
}

/// An extension is passed on as it was written.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.iter_mut().filter(|(key, _)| *key != "extension").for_each(|(_, value)| drop_nulls(value));
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

impl File {
    /// A relative path starts at the kubeconfig's folder. A command without a slash is looked for on `PATH`.
    fn resolve_paths(&mut self, folder: &Path) {
        let authorities = self.clusters.iter_mut().map(|entry| &mut entry.cluster.certificate_authority);
        let credentials = self.users.iter_mut().flat_map(|Entry { user, .. }| {
            let command = user.exec.as_mut().map(|exec| &mut exec.command);
            let command = command.filter(|command| command.components().count() > 1);
            [&mut user.client_certificate, &mut user.client_key, &mut user.token_file].into_iter().chain(command)
        });
        for path in authorities.chain(credentials).filter(|path| !path.as_os_str().is_empty()) {
            *path = folder.join(&*path);
        }
    }
}

impl Cluster {
    pub(super) fn authority(&self) -> Result<Option<Vec<u8>>, Error> {
        content("certificate-authority", &self.certificate_authority_data, &self.certificate_authority)
    }
}

impl User {
    pub(super) fn certificate(&self) -> Result<Option<Vec<u8>>, Error> {
        content("client-certificate", &self.client_certificate_data, &self.client_certificate)
    }

    pub(super) fn key(&self) -> Result<Option<Vec<u8>>, Error> {
        content("client-key", &self.client_key_data, &self.client_key)
    }
}

/// What a field holds in place, as base64 that may be broken into lines, or else in the file that it names.
fn content(field: &str, data: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if !data.is_empty() {
        let decoded = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
        return decoded.map(Some).map_err(|_| Error::new(format!("the kubeconfig's {field}-data is not base64")));
    }
    let read = (!path.as_os_str().is_empty()).then(|| fs::read(path)).transpose();
    read.map_err(|cause| {
        // A key that was pasted in place of its file's name must not be shown.
        let name = if path.as_os_str().len() < 200 { format!(" {path:?}") } else { String::new() };
        Error::new(format!("cannot read the kubeconfig's {field}{name}: {cause}"))
    })
}
