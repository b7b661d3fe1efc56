//! `kmend create KIND`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use kmend_client::imperative::{self, Data, DeploymentSpec};
use kmend_client::{Error, Session};
use serde_json::Value;

use super::access::Access;
use super::creation::Creation;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{self, Validate};

const CONFIG_MAP_EXAMPLES: &str = "\
Examples:
  kmend create configmap prefs --from-literal=colour=green --from-file=conf/
  kmend create configmap vars --from-env-file=.env --dry-run=client -o yaml | kmend apply -f -";

const DEPLOYMENT_EXAMPLES: &str = "\
Examples:
  kmend create deployment web --image=nginx:1.27 --replicas=3 --port=80
  kmend create deployment idle --image=busybox:1.36 --dry-run=client -o yaml -- sleep 3600";

const SECRET_EXAMPLES: &str = "\
Examples:
  kmend create secret generic login --from-literal=username=ada --from-file=password=secret.txt";

#[derive(Subcommand)]
pub(crate) enum CreateKind {
    /// Create a namespace
    #[command(visible_alias = "ns", after_help = "Examples:\n  kmend create namespace shop")]
    Namespace(Named),
    /// Create a ServiceAccount
    #[command(visible_alias = "sa", after_help = "Examples:\n  kmend create serviceaccount robot")]
    Serviceaccount(Named),
    /// Create a Deployment of some images
    #[command(visible_alias = "deploy", after_help = DEPLOYMENT_EXAMPLES)]
    Deployment(Deployment),
    /// Create a ConfigMap from literals, files or folders
    #[command(visible_alias = "cm", after_help = CONFIG_MAP_EXAMPLES)]
    Configmap(Filled),
    /// Create a Secret
    #[command(subcommand, after_help = SECRET_EXAMPLES)]
    Secret(Secret),
    #[command(flatten)]
    Access(Access),
}

#[derive(Subcommand)]
pub(crate) enum Secret {
    /// Create a Secret from literals, files or folders
    #[command(after_help = SECRET_EXAMPLES)]
    Generic {
        #[command(flatten)]
        filled: Filled,

        /// The Secret's type [default: Opaque]
        #[arg(long = "type", value_name = "TYPE")]
        ty: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct Named {
    /// The new object's name
    pub(super) name: String,

    #[command(flatten)]
    creation: Creation,

    #[command(flatten)]
    validate: Validate,
}

#[derive(Args)]
pub(crate) struct Deployment {
    #[command(flatten)]
    named: Named,

    /// The image of a container, which is named after it. May be repeated
    #[arg(long, required = true, value_delimiter = ',')]
    image: Vec<String>,

    /// How many Pods to ask for
    #[arg(short, long, value_name = "COUNT", default_value_t = 1, allow_negative_numbers = true)]
    replicas: i32,

    /// The port of the first container
    #[arg(long, allow_negative_numbers = true)]
    port: Option<i32>,

    /// The container's command
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Filled {
    #[command(flatten)]
    named: Named,

    /// A key and its value. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    from_literal: Vec<String>,

    /// A file, under its name or under KEY, or each file in a folder. May be repeated
    #[arg(long, value_name = "[KEY=]PATH", value_delimiter = ',')]
    from_file: Vec<String>,

    /// A file with a KEY=VALUE in each line. May be repeated
    #[arg(long, value_name = "FILE", value_delimiter = ',', conflicts_with_all = ["from_literal", "from_file"])]
    from_env_file: Vec<PathBuf>,

    /// End the name in a hash of the content
    #[arg(long)]
    append_hash: bool,
}

impl CreateKind {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            CreateKind::Namespace(named) => named.create(context, imperative::named("v1", "Namespace", &named.name)),
            CreateKind::Serviceaccount(named) => {
                named.create(context, imperative::named("v1", "ServiceAccount", &named.name))
            }
            CreateKind::Deployment(Deployment { named, image, replicas, port, command }) => {
                let mut spec = DeploymentSpec::new(&named.name, image);
                (spec.replicas, spec.port, spec.command) = (replicas, port, command);
                named.create(context, spec.object()?)
            }
            CreateKind::Configmap(filled) => {
                filled.named.create(context, filled.data(context)?.config_map(&filled.named.name, filled.append_hash))
            }
            CreateKind::Secret(Secret::Generic { filled, ty }) => {
                let secret =
                    filled.data(context)?.secret(&filled.named.name, &ty.unwrap_or_default(), filled.append_hash);
                filled.named.create(context, secret)
            }
            CreateKind::Access(command) => command.run(context),
        }?;
        Ok(Exit::Success)
    }
}

impl Named {
    pub(super) fn create(&self, context: &Context, object: Value) -> Result<(), Error> {
        self.create_in(context, |_| Ok(object))
    }

    /// For an object that can be built only with what the target serves.
    pub(super) fn create_in(
        &self,
        context: &Context,
        build: impl FnOnce(&Session) -> Result<Value, Error>,
    ) -> Result<(), Error> {
        let mut printer = self.creation.printer(context.console)?;
        let mut options = self.creation.options();
        options.write = self.validate.of(options.write);
        let outcome = context.with_session(|session| imperative::create(&session, build(&session)?, &options))?;
        printer.print(outcome.object, outcome.action.as_str())
    }
}

impl Filled {
    fn data(&self, context: &Context) -> Result<Data, Error> {
        let mut data = Data::default();
        self.from_file.iter().try_for_each(|source| data.add_file(source))?;
        for (number, literal) in (1..).zip(&self.from_literal) {
            data.add_literal(literal).map_err(|error| error.with_note(format!("in --from-literal number {number}")))?;
        }
        for path in &self.from_env_file {
            let warnings = data.add_env_file(&flags::read(path)?, |name| std::env::var(name).unwrap_or_default())?;
            warnings.iter().for_each(|warning| context.console.warning(warning));
        }
        Ok(data)
    }
}
