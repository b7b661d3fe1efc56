//! `kmend create role`, `clusterrole`, `rolebinding`, `clusterrolebinding` and `token`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use kmend_client::auth::{self, BoundObject, TokenSpec};
use kmend_client::imperative::{RoleRef, RoleSpec, Subjects};
use kmend_client::{DryRun, Error};

use super::create::Named;
use crate::context::Context;
use crate::printer::Output;
use crate::syntax;

const ROLE_EXAMPLES: &str = "\
Examples:
  kmend create role deployer --verb=get,create,patch --resource=deployments,services
  kmend create role logs --verb=get --resource=pods/log --resource-name=web";

const CLUSTER_ROLE_EXAMPLES: &str = "\
Examples:
  kmend create clusterrole reader --verb=get,list,watch --resource=nodes
  kmend create clusterrole metrics --verb=get --non-resource-url=/metrics";

const BINDING_EXAMPLES: &str = "\
Examples:
  kmend create rolebinding deployer --role=deployer --serviceaccount=ci:deployer";

const CLUSTER_BINDING_EXAMPLES: &str = "\
Examples:
  kmend create clusterrolebinding readers --clusterrole=reader --group=staff";

const TOKEN_EXAMPLES: &str = "\
Examples:
  kmend create token deployer --duration=10m
  kmend create token deployer --audience=vault --bound-object-kind=Pod --bound-object-name=web";

#[derive(Subcommand)]
pub(crate) enum Access {
    /// Create a Role with one rule for each API group
    #[command(after_help = ROLE_EXAMPLES)]
    Role(Role),
    /// Create a ClusterRole
    #[command(after_help = CLUSTER_ROLE_EXAMPLES)]
    Clusterrole {
        #[command(flatten)]
        role: Role,

        /// A URL that names no resource. It may end in *. May be repeated
        #[arg(long, value_name = "PATH", value_delimiter = ',')]
        non_resource_url: Vec<String>,

        /// Gather the rules of the ClusterRoles with these labels
        #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
        aggregation_rule: Vec<(String, String)>,
    },
    /// Grant a role in one namespace
    #[command(after_help = BINDING_EXAMPLES)]
    Rolebinding {
        #[command(flatten)]
        binding: Binding,

        /// The Role to grant
        #[arg(long, value_name = "NAME")]
        role: Option<String>,

        /// The ClusterRole to grant
        #[arg(long, value_name = "NAME")]
        clusterrole: Option<String>,
    },
    /// Grant a ClusterRole everywhere
    #[command(after_help = CLUSTER_BINDING_EXAMPLES)]
    Clusterrolebinding {
        #[command(flatten)]
        binding: Binding,

        /// The ClusterRole to grant
        #[arg(long, value_name = "NAME")]
        clusterrole: String,
    },
    /// Print a new token for a ServiceAccount
    #[command(after_help = TOKEN_EXAMPLES)]
    Token(Token),
}

#[derive(Args)]
pub(crate) struct Role {
    #[command(flatten)]
    named: Named,

    /// A verb that it allows. May be repeated
    #[arg(long, value_delimiter = ',')]
    verb: Vec<String>,

    /// A resource that it is about. May be repeated
    #[arg(long, value_name = "TYPE[.GROUP][/SUBRESOURCE]", value_delimiter = ',')]
    resource: Vec<String>,

    /// Allow the verbs only on the object of this name. May be repeated
    #[arg(long, value_name = "NAME")]
    resource_name: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Binding {
    #[command(flatten)]
    named: Named,

    /// A user to grant it to. May be repeated
    #[arg(long, value_name = "NAME")]
    user: Vec<String>,

    /// A group to grant it to. May be repeated
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,

    /// A ServiceAccount to grant it to. May be repeated
    #[arg(long, value_name = "NAMESPACE:NAME")]
    serviceaccount: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Token {
    /// The ServiceAccount's name
    name: String,

    /// Who may accept the token. May be repeated [default: the API server]
    #[arg(long)]
    audience: Vec<String>,

    /// How long the token lasts, from 10m up [default: 1h]
    #[arg(long, value_parser = syntax::duration)]
    duration: Option<Duration>,

    /// The kind of an object with which the token ends
    #[arg(long, value_name = "KIND", value_parser = ["Node", "Pod", "Secret"], requires = "bound_object_name")]
    bound_object_kind: Option<String>,

    /// That object's name
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), requires = "bound_object_kind")]
    bound_object_name: Option<String>,

    /// The UID that the object must have
    #[arg(long, value_name = "UID", requires = "bound_object_kind")]
    bound_object_uid: Option<String>,

    #[command(flatten)]
    output: Output,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

impl Access {
    pub(super) fn run(self, context: &Context) -> Result<(), Error> {
        match self {
            Access::Role(role) => role.named.create_in(context, |session| role.spec().role(session, &role.named.name)),
            Access::Clusterrole { role, non_resource_url, aggregation_rule } => {
                let mut spec = role.spec();
                (spec.urls, spec.aggregated) = (non_resource_url, aggregation_rule.into_iter().collect());
                role.named.create_in(context, |session| spec.cluster_role(session, &role.named.name))
            }
            Access::Rolebinding { binding, role, clusterrole } => {
                let role = match (role.as_deref().unwrap_or_default(), clusterrole.as_deref().unwrap_or_default()) {
                    (name, "") if !name.is_empty() => RoleRef::Role(name),
                    ("", name) if !name.is_empty() => RoleRef::ClusterRole(name),
                    _ => return Err(Error::new("a binding grants one role").with_hint("give --role or --clusterrole")),
                };
                binding.named.create(context, binding.subjects().role_binding(&binding.named.name, role)?)
            }
            Access::Clusterrolebinding { binding, clusterrole } => {
                let object = binding.subjects().cluster_role_binding(&binding.named.name, &clusterrole)?;
                binding.named.create(context, object)
            }
            Access::Token(token) => token.run(context),
        }
    }
}

impl Role {
    fn spec(&self) -> RoleSpec {
        let mut spec = RoleSpec::default();
        [spec.verbs, spec.resources, spec.resource_names] =
            [&self.verb, &self.resource, &self.resource_name].map(Vec::clone);
        spec
    }
}

impl Binding {
    fn subjects(&self) -> Subjects {
        let mut subjects = Subjects::default();
        [subjects.users, subjects.groups, subjects.service_accounts] =
            [&self.user, &self.group, &self.serviceaccount].map(Vec::clone);
        subjects
    }
}

impl Token {
    fn run(self, context: &Context) -> Result<(), Error> {
        let mut printer = self.output.printer(context.console, DryRun::None)?.typed();
        let mut spec = TokenSpec::default();
        (spec.audiences, spec.duration) = (self.audience, self.duration.unwrap_or_default());
        spec.bound = self.bound_object_kind.zip(self.bound_object_name).map(|(kind, name)| {
            let mut bound = BoundObject::default();
            (bound.kind, bound.name, bound.uid) = (kind, name, self.bound_object_uid.unwrap_or_default());
            bound
        });
        let request = context.with_session(|session| auth::create_token(&session, &self.name, &spec))?;
        if self.output.format.as_deref().is_some_and(|format| !format.is_empty()) {
            return printer.print(request, "");
        }
        let token = request["status"]["token"].as_str().filter(|token| !token.is_empty());
        let token = token.ok_or_else(|| Error::new("the server's answer holds no token"))?;
        if io::stdout().is_terminal() {
            context.console.line(token)
        } else {
            context.console.print(token)
        }
        Ok(())
    }
}
