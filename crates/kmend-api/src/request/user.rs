//! Who makes a request: `user.Info` in Kubernetes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

const SERVICE_ACCOUNT: &str = "system:serviceaccount:";

/// Who makes a request. As JSON it is the `UserInfo` of Kubernetes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct User {
    /// The name.
    #[serde(rename = "username", skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What tells apart two users who have had one name. May be empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// The groups.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// What else the authenticator knows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// A user in exactly these groups.
    pub fn new(name: impl Into<String>, groups: impl IntoIterator<Item = impl Into<String>>) -> User {
        User { name: name.into(), groups: groups.into_iter().map(Into::into).collect(), ..User::default() }
    }

    /// Who has shown no credentials.
    pub fn anonymous() -> User {
        User::new("system:anonymous", ["system:unauthenticated"])
    }

    /// The user of a ServiceAccount, in the groups that its tokens give.
    pub fn of_service_account(namespace: &str, name: &str) -> User {
        let groups = ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
        User::new(format!("{SERVICE_ACCOUNT}{namespace}:{name}"), groups).authenticated()
    }

    /// Adds the group `system:authenticated`, as a server does for all who are not anonymous.
    #[must_use]
    pub fn authenticated(mut self) -> User {
        let is_settled = self.is_in("system:authenticated") || self.is_in("system:unauthenticated");
        if !is_settled && self.name != "system:anonymous" {
            self.groups.push("system:authenticated".to_owned());
        }
        self
    }

    pub(crate) fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    /// The namespace and the name of the ServiceAccount that this is the user of.
    pub(crate) fn service_account(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix(SERVICE_ACCOUNT)?.split_once(':')
    }

    /// Who makes a request that names no user: `admin`, in `system:masters`.
    pub fn admin() -> &'static User {
        static ADMIN: LazyLock<User> = LazyLock::new(|| User {
            uid: "1".to_owned(),
            ..User::new("admin", ["system:masters", "system:authenticated"])
        });
        &ADMIN
    }
}
