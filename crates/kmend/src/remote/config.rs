//! Kubeconfigs.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use http::Uri;
use kmend_client::Error;
use kube::Config;
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::Options;

/// The settings of a context, or of the current one, in a file or else in the user's usual files.
pub(super) async fn load(flags: &Options) -> Result<Config, Error> {
    let (file, context) = (flags.kubeconfig.as_deref(), flags.context.as_deref());
    let mut merged = Kubeconfig::default();
    for path in file.map_or_else(usual_files, |file| Ok(vec![file.to_owned()]))? {
        merged = Kubeconfig::read_from(&path)
            .and_then(|next| merged.merge(next))
            .map_err(|cause| unreadable(&path, cause))?;
    }
    let names: Vec<&str> = merged.contexts.iter().map(|context| context.name.as_str()).collect();
    let choices = match names.is_empty() {
        true => "it has no contexts at all".to_owned(),
        false => format!("choose one with --context: {}", names.join(", ")),
    };
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(merged, &options).await.map_err(|cause| match cause {
        KubeconfigError::CurrentContextNotSet => Error::new("the kubeconfig has no current context").with_hint(choices),
        KubeconfigError::LoadContext(name) => {
            Error::new(format!("the kubeconfig has no context {name:?}")).with_hint(choices)
        }
        KubeconfigError::LoadClusterOfContext(name) => Error::new(format!("the kubeconfig has no cluster {name:?}")),
        other => Error::new(format!("the kubeconfig cannot be used: {other}")),
    })?;
    // kube would send a write again after any 503 or 504, though the first may have been stored.
    config.default_retry = false;
    if config.cluster_url.scheme().is_none() {
        let url = format!("https://{}", config.cluster_url).parse();
        config.cluster_url = url.map_err(|_| Error::new("the kubeconfig's `server` is not a URL"))?;
    }
    impersonate(&mut config.auth_info, flags)?;
    if is_exposed(&config.cluster_url) {
        // Whatever listens there, such as `kubectl proxy`, may add credentials of its own.
        let AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, .. } =
            config.auth_info;
        config.auth_info = AuthInfo {
            impersonate,
            impersonate_uid,
            impersonate_groups,
            impersonate_user_extra,
            ..AuthInfo::default()
        };
    }
    // kube would keep the newline at the end of the file, which no header can hold.
    if let Some(file) = config.auth_info.token_file.take() {
        let token = std::fs::read_to_string(&file);
        let token = token.map_err(|cause| Error::new(format!("cannot read the token file {file:?}: {cause}")))?;
        config.auth_info.token = Some(token.trim().into());
    }
    Ok(config)
}

/// `--as` and `--as-group` each take the place of the kubeconfig's setting, and leave its others.
fn impersonate(user: &mut AuthInfo, flags: &Options) -> Result<(), Error> {
    user.impersonate = flags.as_user.clone().or(user.impersonate.take()).filter(|name| !name.is_empty());
    if !flags.as_groups.is_empty() {
        user.impersonate_groups = Some(flags.as_groups.clone());
    }
    let says_more = user.impersonate_uid.as_ref().is_some_and(|uid| !uid.is_empty())
        || user.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty())
        || user.impersonate_user_extra.as_ref().is_some_and(|extra| !extra.is_empty());
    if says_more && user.impersonate.is_none() {
        return Err(Error::new("a group, a UID or extra fields can be impersonated only with a user")
            .with_hint("give --as USER, or set `as` in the kubeconfig"));
    }
    Ok(())
}

/// Whether requests would leave this machine in the clear. As with kubectl, they then carry no credentials.
fn is_exposed(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    url.scheme_str() != Some("https") && host != "localhost" && !host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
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

fn unreadable(path: &Path, cause: KubeconfigError) -> Error {
    Error::new(match cause {
        KubeconfigError::ReadConfig(cause, _) => format!("cannot read the kubeconfig {path:?}: {cause}"),
        // The parser's own words quote the file, and so perhaps a token.
        KubeconfigError::Parse(fault) => match fault.location() {
            Some(at) => format!("the kubeconfig {path:?} is malformed at line {}, column {}", at.line(), at.column()),
            None => format!("the kubeconfig {path:?} is malformed"),
        },
        other => format!("cannot use the kubeconfig {path:?}: {other}"),
    })
}
