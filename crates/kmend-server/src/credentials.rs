//! What a server proves itself with, and what it asks of clients.

use std::error::Error as StdError;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use kmend_api::{StaticToken, Status, User};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;

use crate::ca_bundle::PROVIDER;
use crate::client_certificate::{AnyCertificate, ClientAuthorities};
use crate::error::Error;
use crate::service::Service;
use crate::wire;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

type Cause = Box<dyn StdError + Send + Sync>;

/// What the user has given in place of, or beside, what is made afresh. All of it is PEM.
#[derive(Default)]
pub(crate) struct Given {
    /// The chain and the key.
    pub(crate) serving: Option<(Vec<u8>, Vec<u8>)>,
    pub(crate) client_authorities: Option<Vec<u8>>,
    pub(crate) allows_anonymous: bool,
}

pub(crate) struct Credentials {
    pub(crate) acceptor: TlsAcceptor,
    /// The certificate that clients are to trust, as PEM.
    pub(crate) authority: String,
    /// The admin's token, certificate and key.
    pub(crate) token: String,
    pub(crate) client: (rcgen::Certificate, KeyPair),
    client_authorities: Option<ClientAuthorities>,
    allows_anonymous: bool,
    /// Lets a TokenReview know the admin's token.
    _known: StaticToken,
}

/// What a connection's handshake has shown.
pub(crate) enum Peer {
    Nobody,
    /// The certificate of the server's own kubeconfig.
    Admin,
    Certified {
        user: Arc<User>,
        until: SystemTime,
    },
    /// A certificate for which no known authority vouches.
    Stranger,
}

/// The certificates that a server makes for itself. The authority's key is dropped once it has signed them.
struct Fresh {
    authority: String,
    serving: (rcgen::Certificate, KeyPair),
    client: (rcgen::Certificate, KeyPair),
    token: String,
}

impl Credentials {
    /// For a server on loopback or at `address`.
    pub(crate) fn new(address: IpAddr, given: Given, service: &Service) -> Result<Credentials, Error> {
        let Fresh { authority, serving, client, token } = Fresh::new(address).map_err(Error::Credentials)?;
        let (acceptor, authority) = match &given.serving {
            Some((chain, key)) => given_acceptor(&PROVIDER, chain, key).map_err(Error::ServingCertificate)?,
            None => {
                let key = PrivateKeyDer::Pkcs8(serving.1.serialize_der().into());
                (acceptor(&PROVIDER, vec![serving.0.into()], key).map_err(Error::Credentials)?, authority)
            }
        };
        let client_authorities = given.client_authorities.map(|text| ClientAuthorities::from_pem(&text, &PROVIDER));
        Ok(Credentials {
            acceptor,
            authority,
            client,
            client_authorities: client_authorities.transpose().map_err(Error::ClientCa)?,
            allows_anonymous: given.allows_anonymous,
            _known: service.api().accept_token(&token, User::admin().clone()),
            token,
        })
    }

    /// Who has shown these certificates, and the key to the first.
    pub(crate) fn peer(&self, chain: &[CertificateDer]) -> Peer {
        match chain.first() {
            None => Peer::Nobody,
            Some(leaf) if leaf == self.client.0.der() => Peer::Admin,
            Some(_) => match self.client_authorities.as_ref().and_then(|authorities| authorities.holder(chain)) {
                Some((user, until)) => Peer::Certified { user: user.into(), until },
                None => Peer::Stranger,
            },
        }
    }

    /// Who makes a request; `None` for the admin.
    ///
    /// A certificate goes before a token, as on a real server. The kubeconfig's own does not, or else `kubectl --token`
    /// would act as the admin in silence.
    pub(crate) async fn authenticate(
        &self,
        peer: &Peer,
        headers: &HeaderMap,
        service: &Service,
    ) -> Result<Option<Arc<User>>, Status> {
        match (peer, wire::bearer_token(headers)) {
            (Peer::Certified { user, until }, _) if SystemTime::now() <= *until => Ok(Some(Arc::clone(user))),
            // The time this takes tells nothing of the token.
            (_, Some(token)) if bool::from(token.as_bytes().ct_eq(self.token.as_bytes())) => Ok(None),
            (_, Some(token)) if wire::is_jwt(&token) => service.authenticate(token.into_owned()).await.map(Some),
            (Peer::Admin, None) => Ok(None),
            (Peer::Nobody, None) if self.allows_anonymous => Ok(Some(User::anonymous().into())),
            _ => Err(Status::new(401, "Unauthorized", "Unauthorized")),
        }
    }
}

fn acceptor(
    provider: &Arc<CryptoProvider>,
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<TlsAcceptor, Cause> {
    let mut config = ServerConfig::builder_with_provider(Arc::clone(provider))
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(Arc::new(AnyCertificate(provider.signature_verification_algorithms)))
        .with_single_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

/// Also gives the certificates alone as PEM, since their file may hold the key too.
fn given_acceptor(provider: &Arc<CryptoProvider>, chain: &[u8], key: &[u8]) -> Result<(TlsAcceptor, String), Cause> {
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>()?;
    if chain.is_empty() {
        return Err("there is no certificate as PEM".into());
    }
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "there is no private key as PEM")?;
    let blocks: Vec<_> = chain.iter().map(|certificate| pem::Pem::new("CERTIFICATE", certificate.to_vec())).collect();
    Ok((acceptor(provider, chain, key)?, pem::encode_many(&blocks)))
}

impl Fresh {
    fn new(address: IpAddr) -> Result<Fresh, Cause> {
        // Strict clients refuse a certificate that vouches for itself, so an authority signs it.
        let mut authority = certificate("kmend authority", &[])?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)?;
        let sign = |mut leaf: CertificateParams, purpose| {
            leaf.is_ca = IsCa::ExplicitNoCa;
            leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
            leaf.extended_key_usages = vec![purpose];
            leaf.use_authority_key_identifier_extension = true;
            let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
            Ok::<_, rcgen::Error>((leaf.signed_by(&key, &authority)?, key))
        };

        let mut hosts = vec!["localhost".into(), Ipv4Addr::LOCALHOST.to_string(), Ipv6Addr::LOCALHOST.to_string()];
        hosts.extend(Some(address.to_string()).filter(|host| !hosts.contains(host)));
        let serving = sign(certificate("kmend", &hosts)?, ExtendedKeyUsagePurpose::ServerAuth)?;
        let mut admin = certificate(&User::admin().name, &[])?;
        admin.distinguished_name.push(DnType::OrganizationName, "system:masters");
        let client = sign(admin, ExtendedKeyUsagePurpose::ClientAuth)?;

        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        let token = secret.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Fresh { authority: authority.pem(), serving, client, token })
    }
}

fn certificate(name: &str, hosts: &[String]) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    let now = SystemTime::now();
    (params.not_before, params.not_after) = ((now - DAY).into(), (now + 365 * DAY).into());
    Ok(params)
}
