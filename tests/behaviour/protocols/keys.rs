//! Where each vendor's key goes, and where it does not.

use strictly::ErrorKind::*;
use strictly::{Api, Client, ClientBuilder};
use strictly_tests::Shipment;

use super::{ALL, once};
use crate::scripted::{Response, Server};
use crate::support::NOTE;
use crate::transport::is_child_with;

const HEADERS: [&str; 4] = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
const DEPLOYMENT: &str = "/openai/deployments/mine";
/// Each protocol with a header of its own, and the path that calls for it.
const OWN_HEADERS: [(Api, &str, &str); 3] = [
    (Api::Anthropic, "", "x-api-key"),
    (Api::Gemini, "", "x-goog-api-key"),
    (Api::OpenAi, DEPLOYMENT, "api-key"),
];
/// It is no valid key, so a client that takes it cannot be built, and nothing need be sent to see that.
const UNUSABLE: &str = "two words";

/// The headers with a key that the last request had.
fn keys(server: &Server) -> Vec<String> {
    let headers = server
        .requests()
        .pop()
        .unwrap()
        .headers
        .into_iter()
        .filter(|(name, _)| HEADERS.contains(&&**name));
    headers
        .map(|(name, value)| format!("{name}: {value}"))
        .collect()
}

async fn call(builder: ClientBuilder) {
    builder
        .build()
        .unwrap()
        .extract::<Shipment>(NOTE)
        .await
        .unwrap_err();
}

/// With only `variable` set, checks that only a client for `vendor`'s own host takes it.
fn only_its_vendor_takes(variable: &str, vendor: &str) {
    let all = [
        "ANTHROPIC_API_KEY",
        "GEMINI_API_KEY",
        "GOOGLE_API_KEY",
        "AZURE_OPENAI_API_KEY",
        "OPENAI_API_KEY",
    ];
    if !is_child_with(&all.map(|name| (name, if name == variable { UNUSABLE } else { "" }))) {
        return;
    }
    for (api, url, owner) in [
        (Api::Anthropic, "https://api.anthropic.com/v1", "Anthropic"),
        (
            Api::Gemini,
            "https://generativelanguage.googleapis.com/v1",
            "Gemini",
        ),
        (Api::OpenAi, "https://api.openai.com/v1", "OpenAI"),
        (Api::OpenAi, "https://mine.openai.azure.com", "Azure"),
        (Api::Anthropic, "https://api.anthropic.com.example", ""),
        (Api::Anthropic, "https://api.openai.com", ""),
        (Api::Gemini, "https://storage.googleapis.com", ""),
        (
            Api::OpenAi,
            "https://gateway.example/openai/deployments/mine",
            "",
        ),
    ] {
        let kind = Client::builder("m")
            .api(api)
            .base_url(url)
            .build()
            .err()
            .map(|error| error.kind());
        let expected = if owner == vendor {
            Some(InvalidOptions)
        } else {
            (!owner.is_empty()).then_some(MissingKey)
        };
        assert_eq!(kind, expected, "{variable} at {url}");
    }
}

macro_rules! variables {
    ($($test:ident: $variable:literal for $vendor:literal;)+) => {$(
        #[test]
        fn $test() {
            only_its_vendor_takes($variable, $vendor);
        }
    )+};
}

variables! {
    anthropics_variable_is_only_for_anthropic: "ANTHROPIC_API_KEY" for "Anthropic";
    geminis_variable_is_only_for_gemini: "GEMINI_API_KEY" for "Gemini";
    googles_variable_is_only_for_gemini: "GOOGLE_API_KEY" for "Gemini";
    azures_variable_is_only_for_azure: "AZURE_OPENAI_API_KEY" for "Azure";
    openais_variable_is_only_for_openai: "OPENAI_API_KEY" for "OpenAI";
}

#[tokio::test]
async fn a_key_goes_in_its_vendors_header_and_an_access_token_in_authorization() {
    let server = Server::replying([Response::new(400)]);
    for (api, path, header) in OWN_HEADERS {
        call(
            once(api, &server)
                .base_url(server.url() + path)
                .api_key("secret"),
        )
        .await;
        assert_eq!(keys(&server), [format!("{header}: secret")]);
        for token in ["eyJh.eyJz.c2ln", "ya29.token"] {
            call(
                once(api, &server)
                    .base_url(server.url() + path)
                    .api_key(token),
            )
            .await;
            assert_eq!(keys(&server), [format!("authorization: Bearer {token}")]);
        }
    }
    assert!(
        server
            .requests()
            .iter()
            .all(|request| !request.path.contains("secret"))
    );
    assert_eq!(
        server.requests().pop().unwrap().path,
        format!("{DEPLOYMENT}/chat/completions?api-version=2024-10-21")
    );
}

#[tokio::test]
async fn no_key_follows_a_redirect_even_with_the_users_own_client() {
    let elsewhere = Server::replying([Response::new(400)]);
    let server = Server::replying([Response::new(307).header("location", &elsewhere.url())]);
    let http = || reqwest::Client::builder().no_proxy();
    for (api, path, header) in OWN_HEADERS {
        let builder = || {
            once(api, &server)
                .base_url(server.url() + path)
                .api_key("secret")
        };
        let seen = elsewhere.requests().len();
        call(builder()).await;
        call(
            builder().http_client(
                http()
                    .redirect(reqwest::redirect::Policy::none())
                    .build()
                    .unwrap(),
            ),
        )
        .await;
        assert_eq!(
            (keys(&server), elsewhere.requests().len()),
            (vec![format!("{header}: secret")], seen)
        );

        let following = builder().http_client(http().build().unwrap());
        if api == Api::Gemini {
            assert!(
                following
                    .build()
                    .unwrap_err()
                    .to_string()
                    .contains("Policy::none()")
            );
        } else {
            call(following).await;
            assert_eq!(
                (keys(&server), keys(&elsewhere)),
                (vec!["authorization: Bearer secret".to_owned()], vec![])
            );
        }
    }
}

#[test]
fn a_key_is_refused_as_a_header_and_over_plain_http() {
    for api in ALL {
        let builder = || Client::builder("m").api(api).api_key("secret");
        assert!(
            builder()
                .header("Authorization", "k")
                .build()
                .unwrap_err()
                .to_string()
                .contains("`api_key`")
        );
        assert!(
            builder()
                .base_url("http://gateway.example")
                .build()
                .unwrap_err()
                .to_string()
                .contains("unencrypted")
        );
    }
}

#[tokio::test]
async fn a_vendors_own_header_is_the_key_and_any_other_is_a_gateways() {
    let server = Server::replying([Response::new(400)]);
    for (api, path, header) in OWN_HEADERS {
        let builder = || {
            Client::builder("m")
                .api(api)
                .base_url(server.url() + path)
                .header(header, "secret")
        };
        call(builder().max_attempts(1)).await;
        assert_eq!(keys(&server), [format!("{header}: secret")]);
        assert!(
            builder()
                .api_key("another")
                .build()
                .unwrap_err()
                .to_string()
                .contains("`api_key`")
        );
    }
    call(
        Client::builder("m")
            .openai_compatible(server.url())
            .header("x-api-key", "gateway"),
    )
    .await;
    assert_eq!(keys(&server), ["x-api-key: gateway"]);
}
