//! A second implementation of the handshake, which shares no code with Hexis's own.
//! Unlike Hexis, it can be set up wrongly.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::{EncodePrivateKey, EncodePublicKey};
use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ClientConfig, Endpoint};
use rustls::client::AlwaysResolvesClientRawPublicKeys;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::aws_lc_rs::sign::any_eddsa_type;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{DigitallySignedStruct, Error, SignatureScheme};
use sha2::{Digest, Sha256};

pub const LOOPBACK: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

pub struct Foreign {
    pub presents: Option<SigningKey>,
    pub signs_with: SigningKey,
    pub alpn: &'static str,
}

impl Foreign {
    pub fn correct() -> Self {
        let key = SigningKey::from_bytes(&rand::random());
        Self { presents: Some(key.clone()), signs_with: key, alpn: "hexis/1" }
    }

    /// Presents a key whose private half it does not use.
    pub fn without_the_key() -> Self {
        Self { signs_with: Self::correct().signs_with, ..Self::correct() }
    }

    pub fn fingerprint(&self) -> String {
        hex::encode(Sha256::digest(self.presents.as_ref().unwrap().verifying_key()))
    }

    /// It would resume a session and send early data, if it were let.
    pub fn client(&self) -> ClientConfig {
        let tls = rustls::ClientConfig::builder_with_provider(default_provider().into());
        let tls = tls.with_protocol_versions(&[&TLS13]).unwrap().dangerous();
        let tls = tls.with_custom_certificate_verifier(Arc::new(TrustAll));
        let key = AlwaysResolvesClientRawPublicKeys::new(self.key());
        let mut tls = match self.presents {
            Some(_) => tls.with_client_cert_resolver(Arc::new(key)),
            None => tls.with_no_client_auth(),
        };
        (tls.alpn_protocols, tls.enable_early_data) = (vec![self.alpn.into()], true);
        ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()))
    }

    pub fn listen(&self) -> Endpoint {
        let key = AlwaysResolvesServerRawPublicKeys::new(self.key());
        let tls = rustls::ServerConfig::builder_with_provider(default_provider().into());
        let tls = tls.with_protocol_versions(&[&TLS13]).unwrap();
        let tls = tls.with_client_cert_verifier(Arc::new(TrustAll));
        let mut tls = tls.with_cert_resolver(Arc::new(key));
        tls.alpn_protocols = vec![self.alpn.into()];
        let tls = Arc::new(QuicServerConfig::try_from(tls).unwrap());
        Endpoint::server(quinn::ServerConfig::with_crypto(tls), LOOPBACK).unwrap()
    }

    fn key(&self) -> Arc<CertifiedKey> {
        let public = self.presents.iter().map(SigningKey::verifying_key);
        let public = public.map(|key| key.to_public_key_der().unwrap().into_vec().into());
        let private = self.signs_with.to_pkcs8_der().unwrap();
        let signer = any_eddsa_type(&private.as_bytes().into()).unwrap();
        Arc::new(CertifiedKey::new(public.collect(), signer))
    }
}

/// Leaves all the checking to Hexis's end.
#[derive(Debug)]
struct TrustAll;

macro_rules! accept_any_signature {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            unreachable!("QUIC has TLS 1.3 alone")
        }

        fn verify_tls13_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Ok(HandshakeSignatureValid::assertion())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for TrustAll {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    accept_any_signature!();
}

impl ClientCertVerifier for TrustAll {
    fn root_hint_subjects(&self) -> &[rustls::DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Ok(ClientCertVerified::assertion())
    }

    accept_any_signature!();
}
