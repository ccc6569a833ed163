//! Ollama's address, as people write it.

use std::net::Ipv6Addr;

use reqwest::Url;

use crate::api::url::{joined, without_end};

const PORT: u16 = 11434;
pub(super) const CLOUD: &str = "ollama.com";

/// The URL for what `OLLAMA_HOST` may hold, such as `gpu-box`, `0.0.0.0` or `:8080`.
/// What is wrong with `text` stays wrong, and is reported when the URL is parsed.
pub(super) fn complete(text: &str) -> String {
    // An env file for Docker keeps its quotes.
    let text = text.trim().trim_matches(['"', '\'']).trim();
    let (scheme, rest) = text
        .split_once("://")
        .map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (host, port) = host_and_port(authority);
    // The server reads the same variable, and these tell it to listen everywhere. A client cannot dial them.
    let host = match &*host {
        "" if port.is_some() => "127.0.0.1",
        "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    };
    match (scheme, port) {
        (_, Some(port)) => format!("{}://{host}:{port}{path}", scheme.unwrap_or("http")),
        // As in Ollama's own tools, a scheme brings its usual port.
        (Some(scheme), None) => format!("{scheme}://{host}{path}"),
        (None, None) if host.eq_ignore_ascii_case(CLOUD) => format!("https://{host}{path}"),
        (None, None) => format!("http://{host}:{PORT}{path}"),
    }
}

fn host_and_port(authority: &str) -> (String, Option<&str>) {
    match authority.rsplit_once(':') {
        _ if authority.parse::<Ipv6Addr>().is_ok() => (format!("[{authority}]"), None),
        Some((host, port)) if !authority.ends_with(']') => {
            (host.into(), Some(port).filter(|port| !port.is_empty()))
        }
        // In a URL, `11434` would be the address 0.0.44.170.
        _ if authority.parse::<u32>().is_ok() => (String::new(), Some(authority)),
        _ => (authority.into(), None),
    }
}

/// `/api/{name}` on the server of `base`, which may already end in the path of any of Ollama's protocols.
pub(super) fn url_of(base: &Url, name: &str) -> Url {
    joined(
        &without_end(base, &["/v1", "/v1/messages", "/api", "/api/chat"]),
        ["api", name],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_completed_as_ollama_does_it() {
        for (written, root) in [
            ("gpu-box", "http://gpu-box:11434"),
            ("gpu-box:", "http://gpu-box:11434"),
            ("10.0.0.7:8080/", "http://10.0.0.7:8080"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("http://0.0.0.0:8080", "http://127.0.0.1:8080"),
            (":8080", "http://127.0.0.1:8080"),
            ("8080", "http://127.0.0.1:8080"),
            ("::", "http://[::1]:11434"),
            ("[::]:8080", "http://[::1]:8080"),
            ("[fd00::7]", "http://[fd00::7]:11434"),
            (" \"localhost\"\r\n", "http://localhost:11434"),
            ("HTTP://gpu-box", "http://gpu-box"),
            ("https://gpu-box/llm/v1/", "https://gpu-box/llm"),
            ("gpu-box/llm/api", "http://gpu-box:11434/llm"),
            ("ollama.com", "https://ollama.com"),
        ] {
            assert_eq!(
                url_of(&complete(written).parse().unwrap(), "chat").as_str(),
                format!("{root}/api/chat"),
                "{written}"
            );
        }
        for wrong in ["", "gpu-box:port", ":99999", "two words"] {
            assert!(complete(wrong).parse::<Url>().is_err(), "{wrong}");
        }
    }
}
