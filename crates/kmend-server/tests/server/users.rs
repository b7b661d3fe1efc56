//! Who a server takes a client for.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Request;
use kmend_server::{Error, Server, ServerBuilder, Service};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, RootCertStore, SupportedProtocolVersion};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::client::{Client, MAPS};

const WHO: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// A certificate for ada of the group `dev` on loopback, and its key.
fn signed(authority: &Authority, change: impl FnOnce(&mut CertificateParams)) -> [String; 2] {
    let (mut params, key) = (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
    params.distinguished_name.push(DnType::CommonName, "ada");
    params.distinguished_name.push(DnType::OrganizationName, "dev");
    change(&mut params);
    [params.signed_by(&key, authority).unwrap().pem(), key.serialize_pem()]
}

fn showing(pair: [String; 2]) -> Value {
    let [certificate, key] = pair.map(|text| BASE64_STANDARD.encode(text));
    json!({"client-certificate-data": certificate, "client-key-data": key})
}

async fn bind(builder: ServerBuilder) -> Result<Server, Error> {
    builder.bind("127.0.0.1:0".parse().unwrap(), Service::in_memory()).await
}

/// The kubeconfig of a running server.
async fn start(builder: ServerBuilder) -> Value {
    let server = bind(builder).await.unwrap();
    let kubeconfig = server.kubeconfig();
    tokio::spawn(server.run(std::future::pending()));
    kubeconfig
}

async fn client(kubeconfig: &Value, user: Value) -> Client {
    let mut kubeconfig = kubeconfig.clone();
    kubeconfig["users"][0]["user"] = user;
    Client::by(kubeconfig).await
}

async fn who(client: &Client) -> Value {
    client.create(WHO, json!({})).await["status"]["userInfo"].take()
}

async fn token(admin: &Client) -> String {
    let accounts = "/api/v1/namespaces/default/serviceaccounts";
    admin.create(accounts, json!({"metadata": {"name": "ci"}})).await;
    admin.create(&format!("{accounts}/ci/token"), json!({})).await["status"]["token"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_server_is_closed_but_to_its_own_certificate_and_tokens() {
    let (kubeconfig, other) = (start(Server::builder()).await, start(Server::builder()).await);
    let [mut own, mut foreign] = [&kubeconfig, &other].map(|config| config["users"][0]["user"].clone());
    (own["token"], foreign["token"]) = (Value::Null, Value::Null);
    let admin = client(&kubeconfig, own.clone()).await;
    assert_eq!(who(&admin).await["username"], "admin");
    for user in [json!({}), foreign] {
        assert_eq!(client(&kubeconfig, user).await.get("/healthz").await.code, 401);
    }

    own["token"] = token(&admin).await.into();
    assert_eq!(who(&client(&kubeconfig, own.clone()).await).await["username"], "system:serviceaccount:default:ci");
    own["token"] = "wrong".into();
    assert_eq!(client(&kubeconfig, own).await.get("/version").await.code, 401);
}

#[tokio::test]
async fn a_client_ca_names_users_and_the_anonymous_get_only_what_is_public() {
    let known = authority();
    let kubeconfig = start(Server::builder().client_ca(known.pem()).anonymous(true)).await;
    let ada = client(&kubeconfig, showing(signed(&known, |_| {}))).await;
    let user = who(&ada).await;
    assert_eq!([&user["username"], &user["groups"]], [&json!("ada"), &json!(["dev", "system:authenticated"])]);
    assert_eq!(ada.get(MAPS).await.code, 403);

    let nobody = client(&kubeconfig, json!({})).await;
    for (url, code) in [("/healthz", 200), ("/readyz", 200), ("/version", 200), ("/api", 403), (MAPS, 403)] {
        assert_eq!(nobody.get(url).await.code, code, "{url}");
    }
    let bad = [
        signed(&authority(), |_| {}),
        signed(&known, |params| params.not_after = (SystemTime::now() - Duration::from_secs(5)).into()),
        signed(&known, |params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth]),
    ];
    for pair in bad {
        assert_eq!(client(&kubeconfig, showing(pair)).await.get("/healthz").await.code, 401);
    }
}

#[tokio::test]
async fn a_given_certificate_is_served_and_its_key_is_not_passed_on() {
    let authority = authority();
    let [certificate, key] = signed(&authority, |_| {});
    let both = certificate.clone() + &key;
    let builder = || Server::builder().serving_certificate(both.clone(), both.clone());
    assert!(!bind(builder()).await.unwrap().certificate_authority().contains("KEY"));
    let mut kubeconfig = start(builder()).await;
    kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"] = BASE64_STANDARD.encode(authority.pem()).into();
    assert_eq!(Client::by(kubeconfig).await.get(MAPS).await.code, 200);

    let [_, other_key] = signed(&authority, |_| {});
    let no_pair = bind(Server::builder().serving_certificate(certificate, other_key)).await;
    assert!(matches!(no_pair, Err(Error::ServingCertificate(_))));
    assert!(matches!(bind(Server::builder().client_ca(key)).await, Err(Error::ClientCa(_))));
}

#[tokio::test]
async fn the_service_minds_impersonation_and_service_account_tokens() {
    let admin = Client::in_memory();
    let headers = [("User", "ada"), ("Group", "b"), ("Group", "a"), ("Uid", "7"), ("Extra-A.io%2fTeam", "web")];
    let request = headers
        .iter()
        .fold(Request::post(WHO), |request, (name, value)| request.header(format!("Impersonate-{name}"), *value));
    let groups = ["b", "a", "system:authenticated"];
    assert_eq!(
        admin.exchange(request, "{}").await.expect(201)["status"]["userInfo"],
        json!({"username": "ada", "uid": "7", "groups": groups, "extra": {"a.io/team": ["web"]}})
    );
    assert_eq!(admin.exchange(Request::get(MAPS).header("Impersonate-Group", "a"), "").await.code, 400);
    let token = token(&admin).await;
    for (token, code) in [("any", 200), (&token, 403), (&token[..token.len() - 2], 401)] {
        assert_eq!(
            admin.exchange(Request::get(MAPS).header("Authorization", format!("Bearer {token}")), "").await.code,
            code
        );
    }
}

/// Asks who shows a certificate and signs with a key, which need not be its own. Gives whatever comes back.
async fn ask_showing(
    kubeconfig: &Value,
    version: &'static SupportedProtocolVersion,
    certificate: &[u8],
    key: &[u8],
) -> String {
    let (cluster, mut roots) = (&kubeconfig["clusters"][0]["cluster"], RootCertStore::empty());
    roots.add(CertificateDer::from_pem_slice(&decoded(&cluster["certificate-authority-data"])).unwrap()).unwrap();
    #[allow(deprecated, reason = "the server's own provider is the only one that is built in")]
    let config = ClientConfig::builder_with_protocol_versions(&[version]).with_root_certificates(roots);
    let key = config.crypto_provider().key_provider.load_private_key(PrivateKeyDer::from_pem_slice(key).unwrap());
    let shown = CertifiedKey::new(vec![CertificateDer::from_pem_slice(certificate).unwrap()], key.unwrap());
    let config = config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(shown)));

    let socket =
        tokio::net::TcpStream::connect(&cluster["server"].as_str().unwrap()["https://".len()..]).await.unwrap();
    let connecting =
        tokio_rustls::TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), socket);
    let mut answer = String::new();
    if let Ok(mut stream) = connecting.await {
        let request = format!("POST {WHO} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{{}}");
        let _ = stream.write_all(request.as_bytes()).await;
        let _ = stream.read_to_string(&mut answer).await;
    }
    answer
}

fn decoded(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn a_certificate_of_any_version_counts_only_with_its_key_and_its_authority() {
    let kubeconfig = start(Server::builder().client_ca(include_str!("../certificates/authority.pem"))).await;
    let mut namesake = CertificateParams::default();
    namesake.distinguished_name.push(DnType::CommonName, "test");
    let namesake = namesake.self_signed(&KeyPair::generate().unwrap()).unwrap();
    let elsewhere = start(Server::builder().client_ca(namesake.pem())).await;
    let (old, user) = (include_bytes!("../certificates/v1.pem"), &kubeconfig["users"][0]["user"]);
    let [own, own_key] = ["client-certificate-data", "client-key-data"].map(|field| decoded(&user[field]));
    let other_key = KeyPair::generate().unwrap().serialize_pem();
    for version in [&TLS12, &TLS13] {
        let answer = ask_showing(&kubeconfig, version, old, old).await;
        assert!(answer.contains(r#""groups":["dev","ops","system:authenticated"]"#), "{answer}");
        assert!(ask_showing(&elsewhere, version, old, old).await.starts_with("HTTP/1.1 401"));
        assert!(ask_showing(&kubeconfig, version, &own, &own_key).await.contains(r#""username":"admin""#));
        for certificate in [&old[..], &own] {
            assert_eq!(ask_showing(&kubeconfig, version, certificate, other_key.as_bytes()).await, "");
        }
    }
}
