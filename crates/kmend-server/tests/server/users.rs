//! Who a server takes a client for.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Request;
use kmend_server::{Error, Server, ServerBuilder, Service};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use serde_json::{Value, json};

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
    assert_eq!(
        admin.exchange(request, "{}").await.expect(201)["status"]["userInfo"],
        json!({"username": "ada", "uid": "7", "groups": ["b", "a", "system:authenticated"], "extra": {"a.io/team": ["web"]}})
    );
    assert_eq!(admin.exchange(Request::get(MAPS).header("Impersonate-Group", "a"), "").await.code, 500);
    let token = token(&admin).await;
    for (token, code) in [("any", 200), (&token, 403), (&token[..token.len() - 2], 401)] {
        assert_eq!(
            admin.exchange(Request::get(MAPS).header("Authorization", format!("Bearer {token}")), "").await.code,
            code
        );
    }
}
