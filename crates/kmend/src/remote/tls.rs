//! Which servers are trusted, and the certificate that is shown to them, as in client-go's `transport`.

use std::sync::{Arc, LazyLock};

use kmend_client::Error;
use kmend_server::CaBundle;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use rustls_platform_verifier::Verifier;

use super::kubeconfig::Cluster;

#[allow(deprecated, reason = "post-quantum key exchange would cost a second crypto library")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(rustls::crypto::ring::default_provider()));

static SYSTEM: LazyLock<Result<Verifier, rustls::Error>> = LazyLock::new(|| Verifier::new(PROVIDER.clone()));

#[derive(Debug)]
pub(super) enum Trust {
    /// The kubeconfig's certificates, and whatever they have signed.
    Listed(CaBundle),
    System,
    /// `insecure-skip-tls-verify`.
    Anyone,
}

impl Trust {
    pub(super) fn of(cluster: &Cluster) -> Result<Trust, Error> {
        if cluster.insecure_skip_tls_verify {
            return Ok(Trust::Anyone);
        }
        let Some(bundle) = cluster.authority()? else { return Ok(Trust::System) };
        let listed = CaBundle::new(&bundle).map(Trust::Listed);
        listed.ok_or_else(|| Error::new("the kubeconfig's certificate-authority holds no certificate"))
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self {
            Trust::Listed(listed) => listed.verify_server_cert(own, chain, name, ocsp, now),
            Trust::System => SYSTEM.as_ref().map_err(Clone::clone)?.verify_server_cert(own, chain, name, ocsp, now),
            Trust::Anyone => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Trust::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls12_signature(message, own, signed, &PROVIDER.signature_verification_algorithms),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Trust::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls13_signature(message, own, signed, &PROVIDER.signature_verification_algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

/// A client's certificate and its key, from PEM.
pub(super) fn client_certificate(chain: &[u8], key: &[u8]) -> Result<Arc<CertifiedKey>, &'static str> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain).filter_map(Result::ok).collect();
    let own = chain.first().ok_or("the client certificate is not in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the client key is not in PEM, or is encrypted")?;
    let key = (PROVIDER.key_provider.load_private_key(key))
        .map_err(|_| "the client key must be RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")?;
    // rustls would parse the certificate for this, and refuses X.509 v1, which `openssl x509 -req` makes.
    if key.public_key().is_some_and(|public| !own.windows(public.len()).any(|part| part == &*public)) {
        return Err("the client key does not belong to the client certificate");
    }
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

pub(super) fn config(trust: Arc<Trust>, certificate: Option<Arc<CertifiedKey>>) -> Result<ClientConfig, rustls::Error> {
    let builder = ClientConfig::builder_with_provider(PROVIDER.clone()).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(trust);
    Ok(match certificate {
        Some(certificate) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certificate))),
        None => builder.with_no_client_auth(),
    })
}
