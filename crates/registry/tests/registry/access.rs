//! Being let in: credentials, headers, and certificates against a real TLS listener.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use countersign_registry::{Api, Connection, Connector, Credentials, RegistryError, Transport};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use wiremock::matchers::{basic_auth, bearer_token, body_string, header, path};
use wiremock::{Mock, MockServer};

use crate::mock::{registry, reply};
use crate::start_sandbox;

async fn list(
    url: &str,
    credentials: Credentials,
    transport: Transport,
) -> Result<Vec<String>, RegistryError> {
    let connection =
        Connection { api: Api::Confluent, url: url.parse().unwrap(), credentials, transport };
    Connector::default().connect(connection)?.subjects().await
}

#[tokio::test]
async fn credentials_are_sent_under_a_base_path_and_never_quoted() {
    let server = MockServer::start().await;
    let subjects = || Mock::given(path("/apis/ccompat/v7/subjects"));
    subjects()
        .and(basic_auth("ci", "s3cret"))
        .respond_with(reply(200, json!([])))
        .mount(&server)
        .await;
    subjects().and(bearer_token("t0ken")).respond_with(reply(200, json!([]))).mount(&server).await;
    subjects()
        .respond_with(reply(401, json!({ "message": "Bad expired-t0ken or Y2k6b2xk" })))
        .mount(&server)
        .await;

    let url = format!("{}/apis/ccompat/v7/", server.uri()).parse().unwrap();
    let connect = async |credentials| {
        Connector::default().client(&url, credentials).unwrap().subjects().await
    };
    assert!(
        connect(Credentials::Basic { username: "ci".into(), password: "s3cret".into() })
            .await
            .is_ok()
    );
    assert!(connect(Credentials::Bearer { token: "t0ken".into() }).await.is_ok());
    let denied = connect(Credentials::Bearer { token: "expired-t0ken".into() }).await;
    assert!(denied.unwrap_err().to_string().contains("401 Unauthorized: Bad *** or"));
    let denied =
        connect(Credentials::Basic { username: "ci".into(), password: "old".into() }).await;
    assert!(denied.unwrap_err().to_string().contains("or ***"), "as sent, in base 64");
}

fn oauth(server: &MockServer, secret: &str) -> Credentials {
    let token_url = format!("{}/token", server.uri());
    Credentials::Oauth {
        token_url,
        client_id: "ci".into(),
        client_secret: secret.into(),
        scope: "a b".into(),
    }
}

#[tokio::test]
async fn an_oauth_token_is_bought_once_and_again_when_it_is_revoked() {
    let server = MockServer::start().await;
    for token in ["first", "second"] {
        Mock::given(basic_auth("ci", "s3cret"))
            .and(body_string("grant_type=client_credentials&scope=a+b"))
            .respond_with(reply(200, json!({ "access_token": token, "expires_in": 3600 })))
            .up_to_n_times(1)
            .expect(1)
            .mount(&server)
            .await;
        Mock::given(bearer_token(token))
            .respond_with(reply(200, json!([])))
            .up_to_n_times(3)
            .mount(&server)
            .await;
    }
    Mock::given(path("/subjects")).respond_with(reply(401, json!({}))).mount(&server).await;
    let connector = Connector::default();
    for _ in 0..6 {
        let client = connector.client(&server.uri().parse().unwrap(), oauth(&server, "s3cret"));
        assert_eq!(client.unwrap().subjects().await, Ok(Vec::new()));
    }
}

#[tokio::test]
async fn a_token_service_that_refuses_is_a_denial_and_one_that_fails_is_an_outage() {
    let refusing =
        registry(vec![("POST /token", reply(401, json!({ "error": "invalid_client s3cret" })))])
            .await;
    let error =
        list(&refusing.uri(), oauth(&refusing, "s3cret"), Transport::default()).await.unwrap_err();
    assert!(
        matches!(&error, RegistryError::Denied(why) if why.ends_with("invalid_client ***")),
        "{error}"
    );
    let failing = registry(vec![("POST /token", reply(503, json!({})))]).await;
    let error = list(&failing.uri(), oauth(&failing, "s3cret"), Transport::default()).await;
    assert!(matches!(error, Err(RegistryError::Unavailable { .. })));
}

#[tokio::test]
async fn extra_headers_are_sent_and_never_quoted() {
    let server = MockServer::start().await;
    Mock::given(header("target-sr-cluster", "lsrc-1"))
        .and(header("x-key", "a:b"))
        .respond_with(reply(200, json!([])))
        .mount(&server)
        .await;
    Mock::given(path("/subjects"))
        .respond_with(reply(403, json!({ "message": "Not lsrc-2" })))
        .mount(&server)
        .await;
    let with = async |headers: &str| {
        list(
            &server.uri(),
            Credentials::None,
            Transport { headers: headers.into(), ..Transport::default() },
        )
        .await
    };
    assert!(with("Target-SR-Cluster: lsrc-1\r\n\r\nX-Key:a:b").await.is_ok());
    assert!(with("target-sr-cluster: lsrc-2").await.unwrap_err().to_string().contains("Not ***"));
    for unusable in ["no colon", "Host: other", "a b: c"] {
        assert!(matches!(
            with(unusable).await,
            Err(RegistryError::Misconfigured { field: "headers", .. })
        ));
    }
}

pub fn openssl(folder: &Path, line: &str) {
    let run =
        Command::new("openssl").current_dir(folder).args(line.split_whitespace()).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
}

/// `ca` signs `server` and `client`, and `stranger` is another authority.
fn certificates() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext \
        subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ca", ""), ("stranger", ""), ("server", leaf), ("client", leaf)] {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        openssl(
            folder.path(),
            &format!("req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"),
        );
    }
    folder
}

/// The sandbox behind TLS.
async fn listen(folder: &Path, wants_a_certificate: bool) -> String {
    let provider = countersign_registry::tls_provider();
    let certificate = |name| CertificateDer::from_pem_file(folder.join(name)).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots.add(certificate("ca.pem")).unwrap();
    let verifier = match wants_a_certificate {
        true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap(),
        false => WebPkiClientVerifier::no_client_auth(),
    };
    let key = PrivateKeyDer::from_pem_file(folder.join("server.key")).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![certificate("server.pem")], key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let (sandbox, listener) =
        (start_sandbox(None).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let Ok(mut outside) = acceptor.accept(socket).await else { continue };
            let mut inside = TcpStream::connect(&sandbox["http://".len()..]).await.unwrap();
            tokio::spawn(
                async move { tokio::io::copy_bidirectional(&mut outside, &mut inside).await },
            );
        }
    });
    url
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_when_given_and_only_for_its_names() {
    let folder = certificates();
    let url = listen(folder.path(), false).await;
    let trusting = |name: &str| Transport {
        ca: std::fs::read_to_string(folder.path().join(name)).unwrap(),
        ..Transport::default()
    };
    assert_eq!(list(&url, Credentials::None, trusting("ca.pem")).await, Ok(Vec::new()));
    let other_name = url.replace("127.0.0.1", "localhost");
    for (url, transport) in [
        (&url, Transport::default()),
        (&url, trusting("stranger.pem")),
        (&other_name, trusting("ca.pem")),
    ] {
        let error = list(url, Credentials::None, transport).await.unwrap_err();
        assert!(error.to_string().contains("certificate"), "{error}");
    }
    let no_certificate = list(&url, Credentials::None, trusting("ca.key")).await;
    assert!(matches!(no_certificate, Err(RegistryError::Misconfigured { field: "ca", .. })));
}

#[tokio::test]
async fn https_to_a_plain_registry_says_what_to_change() {
    let url = start_sandbox(None).await.replace("http:", "https:");
    let error = list(&url, Credentials::None, Transport::default()).await.unwrap_err();
    assert!(error.to_string().contains("may need `http://`"), "{error}");
}

#[tokio::test]
async fn a_client_certificate_is_shown_where_one_is_wanted() {
    let folder = certificates();
    let url = listen(folder.path(), true).await;
    let showing = async |certificate: &str, key: &str| {
        let read =
            |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default();
        let transport = Transport {
            ca: read("ca.pem"),
            client_certificate: read(certificate),
            client_key: read(key).into(),
            ..Transport::default()
        };
        list(&url, Credentials::None, transport).await
    };
    assert_eq!(showing("client.pem", "client.key").await, Ok(Vec::new()));
    for (certificate, key) in [("none", "none"), ("stranger.pem", "stranger.key")] {
        assert!(matches!(showing(certificate, key).await, Err(RegistryError::Unavailable { .. })));
    }
    assert!(matches!(
        showing("client.key", "none").await,
        Err(RegistryError::Misconfigured { field: "client_certificate", .. })
    ));
    for key in ["none", "server.key"] {
        let unusable = showing("client.pem", key).await;
        assert!(
            matches!(unusable, Err(RegistryError::Misconfigured { field: "client_key", .. })),
            "{unusable:?}"
        );
    }
}
