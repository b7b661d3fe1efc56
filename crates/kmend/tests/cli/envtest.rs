//! `kmend envtest`, and a launch of its programs with the flags, certificates and signals that envtest uses.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::sandbox::Sandbox;

/// A program from the folder, which is killed when this is dropped.
struct Started(Child);

impl Started {
    /// Returns once it listens.
    fn new(sandbox: &Sandbox, line: &str, port: u16) -> Started {
        let (program, flags) = line.split_once(' ').unwrap();
        let mut command = sandbox.command(sandbox.path("assets").join(program).to_str().unwrap());
        let mut started = Started(command.args(flags.split_whitespace()).stdout(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(started.0.try_wait().unwrap(), None, "{program} has ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        started
    }

    fn terminate(mut self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.0.wait().unwrap();
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "envtest-environment");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap()
}

/// Writes the server's certificates, and a kubeconfig for each user.
fn write_credentials(sandbox: &Sandbox, port: u16) {
    let (serving, clients, key) = (authority(), authority(), KeyPair::generate().unwrap());
    let own = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &serving).unwrap();
    sandbox.file("certs/apiserver.crt", own.pem()).file("certs/apiserver.key", key.serialize_pem());
    sandbox.file("certs/client-cert-auth-ca.crt", clients.pem()).file("certs/sa-signer.crt", serving.pem());
    sandbox.file("certs/sa-signer.key", serving.key().serialize_pem());
    for (name, group) in [("admin", "system:masters"), ("guest", "guests"), ("anonymous", "")] {
        let mut user = CertificateParams::default();
        user.distinguished_name.push(DnType::CommonName, name);
        user.distinguished_name.push(DnType::OrganizationName, group);
        user.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        let user = json!({
            "client-certificate-data": BASE64_STANDARD.encode(user.signed_by(&key, &clients).unwrap().pem()),
            "client-key-data": BASE64_STANDARD.encode(key.serialize_pem()),
        });
        let cluster = json!({
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority-data": BASE64_STANDARD.encode(serving.pem()),
        });
        let config = json!({
            "clusters": [{"name": "envtest", "cluster": cluster}],
            "users": [{"name": "envtest", "user": if group.is_empty() { json!({}) } else { user }}],
            "contexts": [{"name": "envtest", "context": {"cluster": "envtest", "user": "envtest"}}],
            "current-context": "envtest",
        });
        sandbox.file(name, config.to_string());
    }
}

/// The status code of a GET without credentials.
fn anonymous_get(sandbox: &Sandbox, path: &str) -> u16 {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let kubeconfig = kube::config::Kubeconfig::read_from(sandbox.path("anonymous")).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
        config.proxy_url = None;
        let request = http::Request::get(path).body(kube::client::Body::empty()).unwrap();
        kube::Client::try_from(config).unwrap().send(request).await.unwrap().status().as_u16()
    })
}

#[test]
fn the_pair_starts_as_envtest_starts_it_and_keeps_its_objects() {
    let sandbox = Sandbox::new();
    sandbox.play("$ kmend envtest assets\n/[..]/work/assets");
    let [client, port] =
        [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|free| free.local_addr().unwrap().port());
    write_credentials(&sandbox, port);
    let etcd = format!(
        "etcd --advertise-client-urls=http://127.0.0.1:{client} --data-dir=data --listen-peer-urls=http://127.0.0.1:0 \
         --listen-client-urls=http://127.0.0.1:{client} --unsafe-no-fsync=true"
    );
    let server = format!(
        "kube-apiserver --allow-privileged=true --authorization-mode=RBAC --bind-address=127.0.0.1 --cert-dir=certs \
         --client-ca-file=certs/client-cert-auth-ca.crt --disable-admission-plugins=ServiceAccount \
         --etcd-servers=http://127.0.0.1:{client} --secure-port={port} --service-cluster-ip-range=10.0.0.0/24 \
         --service-account-issuer=https://127.0.0.1:{port}/ --service-account-key-file=certs/sa-signer.crt \
         --service-account-signing-key-file=certs/sa-signer.key --profiling --v=2"
    );
    let (etcd, first) = (Started::new(&sandbox, &etcd, client), Started::new(&sandbox, &server, port));

    let (mut health, mut answer) = (TcpStream::connect(("127.0.0.1", client)).unwrap(), String::new());
    std::io::Write::write_all(&mut health, b"GET /health HTTP/1.0\r\n\r\n").unwrap();
    std::io::Read::read_to_string(&mut health, &mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.0 200"), "{answer}");
    let codes = ["/healthz", "/readyz", "/livez", "/version", "/api"].map(|path| anonymous_get(&sandbox, path));
    assert_eq!(codes, [200, 200, 200, 200, 403]);
    sandbox
        .file("web.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}")
        .play(
            r#"
$ assets/kubectl --kubeconfig=admin create -f web.yaml
service/web created
$ assets/kubectl --kubeconfig=admin get services -o jsonpath='{.items[*].spec.clusterIP}'
10.0.0.1 10.0.0.[..]
$ assets/kubectl --kubeconfig=guest get services 2>&1 | grep -o 'User "guest" cannot list'
User "guest" cannot list
$ ! assets/kubectl --kubeconfig=admin create configmap lost -n missing > /dev/null 2>&1
"#,
        );

    first.terminate();
    let second = Started::new(&sandbox, &format!("{server} --disable-admission-plugins=NamespaceLifecycle"), port);
    sandbox.play(
        "
$ assets/kubectl --kubeconfig=admin get service web -o name
service/web
$ assets/kubectl --kubeconfig=admin create configmap lost -n missing
configmap/lost created
",
    );
    second.terminate();
    etcd.terminate();
}

#[test]
fn a_folder_stands_for_the_release_that_it_was_made_for() {
    let sandbox = Sandbox::new();
    sandbox.play(
        r#"
$ kmend envtest assets --kubernetes-version 1.35 --feature-gates EnvFiles=false > /dev/null
$ test "$(kmend envtest)" != "$(KMEND_KUBERNETES_VERSION=1.35 kmend envtest)"
$ assets/kube-apiserver --feature-gates=Nope=true
error: --feature-gates: kmend does not know the feature gate "Nope"
...
[exit 1]
$ assets/kube-apiserver --runtime-config=admissionregistration.k8s.io/v1beta1=true
error: this kube-apiserver is kmend, which cannot honour --runtime-config=admissionregistration.k8s.io/v1beta1=true [..]
...
[exit 1]
"#,
    );
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    write_credentials(&sandbox, port);
    let server = format!(
        "kube-apiserver --cert-dir=certs --client-ca-file=certs/client-cert-auth-ca.crt --secure-port={port} \
         --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true"
    );
    let _server = Started::new(&sandbox, &server, port);
    sandbox.play(
        "
$ assets/kubectl --kubeconfig=admin version
kmend [..], which matches Kubernetes 1.35.7
Server Version: v1.35.7
$ assets/kubectl --kubeconfig=admin get apiservices -o name | grep beta
apiservice.apiregistration.k8s.io/v1beta1.admissionregistration.k8s.io
$ kmend envtest assets > /dev/null && ls assets | wc -l
3
",
    );
}

#[test]
fn help_suits_envtest_and_other_flags_are_refused_by_name() {
    Sandbox::new().play(
        r#"
$ kmend envtest assets > /dev/null && kmend envtest assets > /dev/null && ls assets
etcd
kube-apiserver
kubectl
$ assets/etcd --help | grep -c '^ *--unsafe-no-fsync'
1
$ assets/kube-apiserver --help > help && ! grep -e --insecure-port help
$ assets/kube-apiserver --audit-log-path=audit.log
error: this kube-apiserver is kmend, which cannot honour --audit-log-path and so does not start
...
[exit 1]
$ assets/kube-apiserver --allow-privileged --enable-admission-plugins=PodSecurity,AlwaysPullImages
error: this kube-apiserver is kmend, which cannot honour --enable-admission-plugins=AlwaysPullImages [..]
...
[exit 1]
$ assets/etcd --max-request-bytes=10
error: this etcd is kmend, which cannot honour --max-request-bytes and so does not start
...
[exit 1]
$ ls "$(kmend envtest)" | head -1
etcd
$ mkdir real && echo precious > real/kubectl && kmend envtest real
error: refusing to overwrite "[..]/real/kubectl": it is not a link to kmend
...
[exit 1]
$ ls real
kubectl
"#,
    );
}
