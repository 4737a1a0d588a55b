//! HTML that is used again, since building views is most of what a long list costs.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, LazyLock};

use leptos::prelude::*;
use leptos::tachys::html::InertElement;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

const MOST_BYTES: u64 = 4_000_000;
const BYTES_PER_ENTRY: u64 = 100;

/// Two hashes under secret keys, so that nobody can make two inputs share one.
type Digest = [u64; 2];

static KEYS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
static HTML: LazyLock<Cache<Digest, Arc<str>, Bytes>> =
    LazyLock::new(|| Cache::with_weighter(1_000, MOST_BYTES, Bytes));

/// `view` can capture nothing and sees no form, so its HTML follows from `input` and is never out of
/// date. Whatever it shows of the clock must be in `input` too.
pub fn remembered<T: Hash>(input: &T, view: fn(&T) -> AnyView) -> AnyView {
    let digest = KEYS.each_ref().map(|key| key.hash_one((view, input)));
    let html = HTML.get(&digest).unwrap_or_else(|| {
        let html: Arc<str> = Owner::default().with(|| view(input).to_html()).into();
        HTML.insert(digest, Arc::clone(&html));
        html
    });
    InertElement::new(html.to_string()).into_any()
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Digest, Arc<str>> for Bytes {
    fn weight(&self, _: &Digest, html: &Arc<str>) -> u64 {
        BYTES_PER_ENTRY + html.len() as u64
    }
}
