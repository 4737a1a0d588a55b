//! The files that `build.rs` prepared, served from inside the binary.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;

macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

const FILES: [(&str, &str, &[u8]); 6] = [
    ("app.css", "text/css; charset=utf-8", built!("app.css")),
    ("icon.svg", "image/svg+xml", built!("icon.svg")),
    ("boot.js", "text/javascript", built!("boot.js")),
    ("forms.js", "text/javascript", built!("forms.js")),
    ("app.js", "text/javascript", built!("app.js")),
    ("app_bg.wasm", "application/wasm", built!("app_bg.wasm")),
];

pub const FOLDER: &str = env!("ASSET_FOLDER");

pub fn router() -> Router {
    FILES.into_iter().fold(Router::new(), |router, (name, content_type, bytes)| {
        let headers =
            [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
        router.route(&format!("{FOLDER}/{name}"), get((headers, bytes)))
    })
}
