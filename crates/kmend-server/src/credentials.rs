//! What a server proves itself with, and what it asks of clients. Both are made afresh, and no key is ever written.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::HeaderValue;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Credentials {
    pub(crate) acceptor: TlsAcceptor,
    /// The certificate that clients are to trust, as PEM.
    pub(crate) authority: String,
    pub(crate) token: String,
}

impl Credentials {
    /// For a server on loopback or at `address`.
    pub(crate) fn fresh(address: IpAddr) -> Result<Credentials, Box<dyn Error + Send + Sync>> {
        // Strict clients refuse a certificate that vouches for itself, so an authority signs it.
        let mut authority = certificate("kmend authority", &[])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)?;

        let mut hosts = vec!["localhost".into(), Ipv4Addr::LOCALHOST.to_string(), Ipv6Addr::LOCALHOST.to_string()];
        hosts.extend(Some(address.to_string()).filter(|host| !hosts.contains(host)));
        let mut own = certificate("kmend", &hosts)?;
        own.is_ca = IsCa::ExplicitNoCa;
        own.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        own.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let chain = vec![own.signed_by(&key, &authority)?.into()];

        #[allow(deprecated, reason = "post-quantum key exchange would cost a test server a second crypto library")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];

        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        let token = secret.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Credentials { acceptor: Arc::new(config).into(), authority: authority.pem(), token })
    }

    /// Whether an `Authorization` header shows the token. The time this takes tells nothing of the token.
    pub(crate) fn admit(&self, header: &HeaderValue) -> bool {
        header.as_bytes().split_at_checked("Bearer ".len()).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case(b"Bearer ") && bool::from(token.ct_eq(self.token.as_bytes()))
        })
    }
}

fn certificate(name: &str, hosts: &[String]) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    let now = SystemTime::now();
    (params.not_before, params.not_after) = ((now - DAY).into(), (now + 365 * DAY).into());
    Ok(params)
}
