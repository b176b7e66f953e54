//! A certificate authority of the tests' own, and its one certificate for all their servers.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tempfile::TempDir;

use crate::packages::run;
use crate::server;

const NAMES: &str = "example.test *.example.test *.gmail.com *.googleapis.com *.office365.com \
    login.microsoftonline.com *.openai.com *.chutes.ai api.todoist.com app.asana.com \
    api.dev.runwayml.com api.openverse.org api.github.com api.anthropic.com";
const SCRIPT: &str = r#"
new="openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
$new -subj /CN=authority -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem
$new -subj /CN=server -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
    -addext "subjectAltName=$0" -keyout server.key -out server.pem
"#;

pub struct Authority(TempDir);

impl Authority {
    pub fn fresh() -> Self {
        let (folder, names) =
            (server::folder("hexis-ca-"), NAMES.split(' ').map(|it| format!("DNS:{it}")));
        run(server::command("sh")
            .args(["-ec", SCRIPT, &Vec::from_iter(names).join(",")])
            .current_dir(&folder));
        Self(folder)
    }

    /// `ca.pem`, `server.pem` or `server.key`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn server(&self) -> Arc<ServerConfig> {
        let chain = vec![CertificateDer::from_pem_file(self.file("server.pem")).unwrap()];
        let key = PrivateKeyDer::from_pem_file(self.file("server.key")).unwrap();
        let builder = ServerConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        );
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        builder.with_single_cert(chain, key).unwrap().into()
    }
}
