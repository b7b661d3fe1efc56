//! Client certificates: the handshake takes any whose key the client holds, and who that is gets decided afterwards.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::SystemTime;

use kmend_api::User;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256};
use x509_cert::der::asn1::ObjectIdentifier;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, Version};

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ORGANIZATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.10");
/// The attribute in which Kubernetes looks for a UID.
const UID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.57683.2");

/// Asks for a certificate, and requires none. As on a real server, a bad one gets a 401 and not a broken handshake.
#[derive(Debug)]
pub(crate) struct AnyCertificate(pub(crate) WebPkiSupportedAlgorithms);

/// The authorities whose certificates name users: `--client-ca-file`.
pub(crate) struct ClientAuthorities {
    verifier: Arc<dyn ClientCertVerifier>,
    certificates: Vec<Certificate>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientAuthorities {
    pub(crate) fn from_pem(
        text: &[u8],
        provider: &Arc<CryptoProvider>,
    ) -> Result<ClientAuthorities, Box<dyn Error + Send + Sync>> {
        let (mut roots, mut certificates) = (RootCertStore::empty(), Vec::new());
        for certificate in CertificateDer::pem_slice_iter(text) {
            let certificate = certificate?;
            certificates.push(Certificate::from_der(&certificate)?);
            roots.add(certificate)?;
        }
        if roots.is_empty() {
            return Err("it holds no certificate as PEM".into());
        }
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider)).build()?;
        Ok(ClientAuthorities { verifier, certificates, algorithms: provider.signature_verification_algorithms })
    }

    /// The user that a chain names, and until when, if one of the authorities vouches for it.
    pub(crate) fn holder(&self, chain: &[CertificateDer]) -> Option<(User, SystemTime)> {
        let (der, intermediates) = chain.split_first()?;
        let leaf = Certificate::from_der(der).ok()?;
        let is_good = match leaf.tbs_certificate().version() {
            Version::V1 => self.have_signed(&leaf),
            _ => self.verifier.verify_client_cert(der, intermediates, UnixTime::now()).is_ok(),
        };
        let values = |kind| {
            let attributes = leaf.tbs_certificate().subject().iter().filter(move |attribute| attribute.oid == kind);
            attributes.filter_map(|attribute| str::from_utf8(attribute.value.value()).ok())
        };
        let name = values(COMMON_NAME).last().filter(|name| is_good && !name.is_empty())?;
        let mut user = User::new(name, values(ORGANIZATION)).authenticated();
        user.uid = values(UID).next().unwrap_or_default().to_owned();
        let digest: String = Sha256::digest(der).iter().map(|byte| format!("{byte:02x}")).collect();
        let id = ("authentication.kubernetes.io/credential-id".to_owned(), vec![format!("X509SHA256={digest}")]);
        user.extra = BTreeMap::from([id]);
        Some((user, leaf.tbs_certificate().validity().not_after.to_system_time()))
    }

    /// For X.509 v1, which `openssl x509 -req` writes, Go takes, and `rustls` does not read.
    fn have_signed(&self, leaf: &Certificate) -> bool {
        let (Ok(signed), signature) = (leaf.tbs_certificate().to_der(), leaf.signature().raw_bytes()) else {
            return false;
        };
        let is_issuer = |authority: &&Certificate| {
            authority.tbs_certificate().subject() == leaf.tbs_certificate().issuer() && is_current(authority)
        };
        let has_signed = |authority: &Certificate| {
            let mut algorithms = self.algorithms.all.iter();
            algorithms.any(|algorithm| algorithm.verify_signature(key_of(authority), &signed, signature).is_ok())
        };
        is_current(leaf) && self.certificates.iter().filter(is_issuer).any(has_signed)
    }
}

fn is_current(certificate: &Certificate) -> bool {
    let validity = certificate.tbs_certificate().validity();
    (validity.not_before.to_system_time()..=validity.not_after.to_system_time()).contains(&SystemTime::now())
}

fn key_of(certificate: &Certificate) -> &[u8] {
    certificate.tbs_certificate().subject_public_key_info().subject_public_key.raw_bytes()
}

impl ClientCertVerifier for AnyCertificate {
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
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let certificate = Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
        let of_scheme = self.0.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| *algorithms);
        match algorithms.any(|one| one.verify_signature(key_of(&certificate), message, signed.signature()).is_ok()) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = Certificate::from_der(certificate)
            .and_then(|certificate| certificate.tbs_certificate().subject_public_key_info().to_der())
            .map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
