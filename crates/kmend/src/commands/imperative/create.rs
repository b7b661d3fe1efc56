//! `kmend create KIND`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use kmend_client::imperative::{self, Data, DeploymentSpec, RegistryLogin};
use kmend_client::{Error, Session, Source};
use serde_json::Value;

use super::access::Access;
use super::creation::Creation;
use super::service::{self, Service};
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
  kmend create secret generic login --from-literal=username=ada --from-file=password=secret.txt
  kmend create secret tls web --cert=web.crt --key=web.key
  kmend create secret docker-registry pull --from-file=config.json
  kmend create secret docker-registry pull --docker-server=registry.example.com \\
    --docker-username=ada --docker-password=\"$PASSWORD\"";

const JOB_EXAMPLES: &str = "\
Examples:
  kmend create job hello --image=busybox:1.36 -- echo hello
  kmend create job report-now --from=cronjob/report";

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
    /// Create a Job of an image, or from a CronJob
    #[command(after_help = JOB_EXAMPLES)]
    Job(Job),
    /// Create a Service
    #[command(subcommand, visible_alias = "svc", after_help = service::EXAMPLES)]
    Service(Service),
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
    /// Create a Secret of a certificate and its private key
    #[command(after_help = SECRET_EXAMPLES)]
    Tls {
        #[command(flatten)]
        hashed: Hashed,

        /// The certificate, and any chain after it, in PEM
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,

        /// Its private key, in PEM and not encrypted
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Create a Secret with which Pods pull images from a registry
    #[command(after_help = SECRET_EXAMPLES)]
    DockerRegistry(Registry),
}

#[derive(Args)]
pub(crate) struct Registry {
    #[command(flatten)]
    hashed: Hashed,

    /// The registry's address [default: Docker Hub's]
    #[arg(long, value_name = "ADDRESS")]
    docker_server: Option<String>,

    /// Who logs in
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    docker_username: Option<String>,

    /// Their password or token
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    docker_password: Option<String>,

    /// Their address
    #[arg(long, value_name = "ADDRESS")]
    docker_email: Option<String>,

    /// Docker's config.json in place of those flags, or another file under KEY. May be repeated
    #[arg(long, value_name = "[KEY=]PATH", value_delimiter = ',')]
    from_file: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Hashed {
    #[command(flatten)]
    named: Named,

    /// End the name in a hash of the content
    #[arg(long)]
    append_hash: bool,
}

#[derive(Args)]
pub(crate) struct Job {
    #[command(flatten)]
    named: Named,

    /// The image of its container
    #[arg(long)]
    image: Option<String>,

    /// The CronJob whose template it gets, such as cronjob/report
    #[arg(long, value_name = "TYPE/NAME")]
    from: Option<String>,

    /// The container's command
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Named {
    /// The new object's name
    pub(super) name: String,

    #[command(flatten)]
    pub(super) creation: Creation,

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
            CreateKind::Secret(Secret::Tls { hashed: Hashed { named, append_hash }, cert, key }) => {
                let (cert, key) = (Source::read(&cert)?, Source::read(&key)?);
                named.create(context, imperative::tls_secret(&named.name, &cert, &key, append_hash)?)
            }
            CreateKind::Secret(Secret::DockerRegistry(command)) => command.run(context),
            CreateKind::Job(command) => command.run(context),
            CreateKind::Service(command) => command.run(context),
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

impl Job {
    fn run(self, context: &Context) -> Result<(), Error> {
        let Job { named, image, from, command } = self;
        match [image, from].map(|flag| flag.filter(|text| !text.is_empty())) {
            [Some(image), None] => named.create(context, imperative::job(&named.name, &image, &command)),
            [None, Some(_)] if !command.is_empty() => Err(Error::new("a command cannot be given with --from")),
            [None, Some(from)] => named.create_in(context, |session| imperative::job_from(session, &named.name, &from)),
            _ => Err(Error::new("a Job needs either --image or --from, and not both")),
        }
    }
}

impl Registry {
    fn run(mut self, context: &Context) -> Result<(), Error> {
        self.from_file.retain(|file| !file.is_empty());
        let given = [
            ("--docker-server", self.docker_server.is_some()),
            ("--docker-username", self.docker_username.is_some()),
            ("--docker-password", self.docker_password.is_some()),
            ("--docker-email", self.docker_email.is_some()),
        ];
        if !self.from_file.is_empty() {
            context.console.warn_of_idle("with --from-file", &given);
        }
        let mut login = RegistryLogin::default();
        login.server = self.docker_server.unwrap_or_else(|| "https://index.docker.io/v1/".to_owned());
        [login.username, login.password, login.email] =
            [self.docker_username, self.docker_password, self.docker_email].map(Option::unwrap_or_default);
        login.files = self.from_file;
        let Hashed { named, append_hash } = self.hashed;
        named.create(context, login.secret(&named.name, append_hash)?)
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
