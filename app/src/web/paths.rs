//! The addresses of pages that carry users' words.

use countersign_workflow::ChangeSetId;
pub use countersign_workflow::in_url as encode;

pub fn topic(name: &str) -> String {
    format!("/topics/{}", encode(name))
}

pub fn team(name: &str) -> String {
    format!("/teams/{}", encode(name))
}

pub fn user(name: &str) -> String {
    format!("/admin/users/{}", encode(name))
}

pub fn environment(name: &str) -> String {
    format!("/admin/environments/{}", encode(name))
}

pub fn sync(environment: &str) -> String {
    format!("{}/sync", self::environment(environment))
}

pub fn shared(name: &str) -> String {
    format!("/shared/{}", encode(name))
}

pub fn tag(name: &str) -> String {
    format!("/tags?tag={}", encode(name))
}

pub fn request_schema(subject: &str) -> String {
    format!("/subjects/{}/request", encode(subject))
}

pub fn level(subject: &str, environment: &str) -> String {
    format!("/subjects/{}/level/{}", encode(subject), encode(environment))
}

pub fn promote(subject: &str, to: &str, version: i64) -> String {
    format!("/subjects/{}/promote/{}?version={version}", encode(subject), encode(to))
}

pub fn promote_change_set(id: ChangeSetId, to: &str) -> String {
    format!("{}/promote/{}", id.path(), encode(to))
}

pub fn revise_change_set(id: ChangeSetId) -> String {
    format!("{}/revise", id.path())
}

pub fn version(subject: &str, environment: &str, number: i64) -> String {
    format!("/subjects/{}/versions/{}/{number}", encode(subject), encode(environment))
}

/// `next` if it is a page of this site, and otherwise the dashboard.
pub fn local_or_home(next: &str) -> &str {
    let local = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if local { next } else { "/" }
}
