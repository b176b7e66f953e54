//! TLS 1.3 with raw public keys (RFC 7250). It proves that each end holds its key; whether that
//! key is trusted is decided above, by a pin or a pairing, before anything is sent.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{
    CertificateDer, PrivatePkcs8KeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage};
use rustls::sign::CertifiedKey;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error,
    PeerIncompatible, ServerConfig, SignatureScheme,
};

use crate::{Keypair, PublicKey};

/// The number changes only if the framing itself does.
const ALPN: &[u8] = b"hexis/1";

/// Resumption is off on both ends, which rules out 0-RTT and makes each handshake prove the key.
pub(crate) fn client(key: &Keypair) -> Result<ClientConfig, Error> {
    let (provider, verifier, key) = parts(key)?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(key)));
    config.alpn_protocols = vec![ALPN.to_vec()];
    config.resumption = Resumption::disabled();
    config.enable_sni = false;
    Ok(config)
}

pub(crate) fn server(key: &Keypair) -> Result<ServerConfig, Error> {
    let (provider, verifier, key) = parts(key)?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(key)));
    config.alpn_protocols = vec![ALPN.to_vec()];
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Ok(config)
}

type Parts = (Arc<CryptoProvider>, Arc<Possession>, Arc<CertifiedKey>);

fn parts(key: &Keypair) -> Result<Parts, Error> {
    let provider = crypto::aws_lc_rs::default_provider();
    let (private, public) = key.to_der().map_err(|error| Error::General(error.to_string()))?;
    let signer =
        provider.key_provider.load_private_key(PrivatePkcs8KeyDer::from(private).into())?;
    let verifier = Possession(provider.signature_verification_algorithms);
    let key = CertifiedKey::new(vec![public.into()], signer);
    Ok((Arc::new(provider), Arc::new(verifier), Arc::new(key)))
}

/// Accepts any Ed25519 key whose holder signs the handshake.
#[derive(Debug)]
struct Possession(WebPkiSupportedAlgorithms);

fn check_key(presented: &CertificateDer<'_>) -> Result<(), Error> {
    PublicKey::from_der(presented).map(drop).ok_or(CertificateError::BadEncoding.into())
}

/// The methods that rustls's two verifier traits have in common.
macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let key = SubjectPublicKeyInfoDer::from(key.as_ref());
            crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.0)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Possession {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        check_key(key).map(|()| ServerCertVerified::assertion())
    }

    signature_checks!();
}

impl ClientCertVerifier for Possession {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        check_key(key).map(|()| ClientCertVerified::assertion())
    }

    signature_checks!();
}
