//! Builds and compares the addresses of servers.

use reqwest::Url;

/// `base` with more segments. Each is escaped, so that no name can reach another path.
pub(crate) fn joined<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// `base` without the first of `ends` in which its path ends.
pub(crate) fn without_end(base: &Url, ends: &[&str]) -> Url {
    let path = base.path().trim_end_matches('/');
    let mut root = base.clone();
    root.set_path(
        ends.iter()
            .find_map(|end| path.strip_suffix(end))
            .unwrap_or(path),
    );
    root
}

/// Whether `url` is at `domain` or one of its subdomains.
pub(crate) fn is_within(url: &Url, domain: &str) -> bool {
    url.host_str()
        .and_then(|host| host.strip_suffix(domain))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
