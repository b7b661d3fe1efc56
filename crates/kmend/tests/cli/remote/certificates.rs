//! Client certificates, and which servers are trusted.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme};
use serde_json::{Value, json};

use super::mock::{Act, Cluster};

/// Asks for a client's certificate, and takes any or none.
#[derive(Debug)]
struct AnyClient;

type Verdict = Result<HandshakeSignatureValid, Error>;

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Verdict {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Verdict {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}

pub(super) fn serving(certificate: &CertificateDer<'static>, key: &KeyPair) -> Option<Arc<ServerConfig>> {
    #[allow(deprecated, reason = "it takes the one provider that is built in")]
    let builder = ServerConfig::builder().with_client_cert_verifier(Arc::new(AnyClient));
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    Some(builder.with_single_cert(vec![certificate.clone()], key).unwrap().into())
}

/// The TLS of a server that only `insecure-skip-tls-verify` trusts.
pub(super) fn any_tls() -> Option<Arc<ServerConfig>> {
    let own = authority("server", 4000);
    serving(own.der(), own.key())
}

pub(super) fn secure(tls: Option<Arc<ServerConfig>>) -> Cluster {
    Cluster::scripted(tls, "", |_, _| Act::Serve)
}

/// A certificate for 127.0.0.1 that signs itself, as `openssl req -x509` makes it.
fn authority(name: &str, last_year: i32) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.is_ca, params.not_after) =
        (IsCa::Ca(BasicConstraints::Unconstrained), rcgen::date_time_ymd(last_year, 1, 1));
    CertifiedIssuer::self_signed(params, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap()).unwrap()
}

fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}

/// A client's certificate that says it is X.509 v1, and its key.
pub(super) fn first_version() -> (String, String) {
    let own = authority("ada", 4000);
    let mut der = own.der().to_vec();
    let version = der.windows(5).position(|field| field == [0xa0, 3, 2, 1, 2]).unwrap();
    der[version + 4] = 0;
    (pem("CERTIFICATE", &der), own.key().serialize_pem())
}

pub(super) fn user_with(certificate: &str, key: &str) -> Value {
    json!({"client-certificate-data": BASE64_STANDARD.encode(certificate), "client-key-data": BASE64_STANDARD.encode(key)})
}

#[test]
fn a_client_certificate_may_be_of_version_one_and_its_key_may_follow_parameters() {
    let (cluster, (certificate, key)) = (secure(any_tls()), first_version());
    cluster.log_in(user_with(&certificate, &(pem("EC PARAMETERS", b"curve") + &key)));
    assert!(cluster.visit("").has_certificate);

    cluster.log_in(user_with(&certificate, &first_version().1));
    cluster.sandbox.play(
        "
$ kmend --kubeconfig config get ns
error: the kubeconfig cannot be used: the client key does not belong to the client certificate
[exit 1]
",
    );
}

#[test]
fn a_server_is_trusted_by_its_issuer_or_by_its_own_certificate_and_by_nothing_else() {
    let (issuer, other, expired) = (authority("issuer", 4000), authority("other", 4000), authority("expired", 2001));
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    let verdict = |tls, listed: String, name: &str| {
        let settings = json!({"certificate-authority": "ca.pem", "tls-server-name": name});
        let cluster = secure(tls);
        cluster.configure(settings, json!({})).file("ca.pem", pem("CERTIFICATE", b"damaged") + &listed);
        let said = cluster.sandbox.run("kmend --kubeconfig config get --raw /healthz");
        assert!(said == "ok\n" || said.contains("invalid peer certificate"), "{said}");
        said == "ok\n"
    };
    assert!(verdict(serving(leaf.der(), &key), issuer.pem(), ""));
    assert!(verdict(serving(leaf.der(), &key), leaf.pem(), ""));
    assert!(verdict(serving(issuer.der(), issuer.key()), issuer.pem(), ""));
    assert!(!verdict(serving(leaf.der(), &key), other.pem(), ""));
    assert!(!verdict(serving(leaf.der(), &key), issuer.pem(), "another.name"));
    assert!(!verdict(serving(issuer.der(), issuer.key()), issuer.pem(), "another.name"));
    assert!(!verdict(serving(issuer.der(), issuer.key()), other.pem(), ""));
    assert!(!verdict(serving(expired.der(), expired.key()), expired.pem(), ""));
}
