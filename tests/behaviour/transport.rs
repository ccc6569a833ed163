//! TLS, HTTP/2, and machines without CA certificates.

use std::io::Read;
use std::net::TcpListener;
use std::process::Command;

use strictly::testing::FakeRouter;
use strictly::{Client, ErrorKind};
use strictly_tests::Shipment;

use crate::support::{NOTE, good, shipment};

/// Runs the present test again in a child process with `variables`, and says whether this is that child.
/// A test cannot change its own environment, which other threads read.
pub fn is_child_with(variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("STRICTLY_TEST_CHILD").is_some() {
        return true;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap()]);
    let output = child
        .env("STRICTLY_TEST_CHILD", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(" 1 passed"), "{printed}");
    false
}

#[tokio::test]
async fn plain_http_needs_no_ca_certificates() {
    if is_child_with(&[
        ("SSL_CERT_FILE", "no such file"),
        ("SSL_CERT_DIR", "no such folder"),
    ]) {
        let router = FakeRouter::replying([good()]);
        assert_eq!(
            router.client().extract::<Shipment>(NOTE).await.unwrap(),
            shipment()
        );
        for url in ["http://localhost", "http://gpu-box.invalid/v1"] {
            Client::builder("llama")
                .openai_compatible(url)
                .build()
                .unwrap();
        }
    }
}

#[tokio::test]
async fn https_opens_a_handshake_that_offers_http2() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, mut head) = (listener.accept().unwrap().0, [0; 5]);
        stream.read_exact(&mut head).unwrap();
        let mut hello = vec![0; u16::from_be_bytes([head[3], head[4]]).into()];
        stream.read_exact(&mut hello).unwrap();
        hello
    });
    let client = Client::builder("llama")
        .openai_compatible(url)
        .max_attempts(1)
        .build()
        .unwrap();
    assert_eq!(
        client.extract::<Shipment>(NOTE).await.unwrap_err().kind(),
        ErrorKind::Connection
    );
    let protocols = b"\x02h2\x08http/1.1";
    assert!(
        server
            .join()
            .unwrap()
            .windows(protocols.len())
            .any(|window| window == protocols)
    );
}
