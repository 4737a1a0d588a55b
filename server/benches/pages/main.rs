//! The real binary's pages under load, at two sizes, against a page that is rendered from memory.
//! `docs/performance.md` has the method. With `COUNTERSIGN_TEST_DATABASE_URL` it runs on PostgreSQL.

#![allow(clippy::unwrap_used)]

mod floor;
mod kinds;
mod load;
mod publishing;
mod seed;
#[allow(dead_code)]
#[path = "../../tests/server/support.rs"]
mod support;
mod writers;

use std::time::Instant;

use serde_json::json;

use self::kinds::KINDS;
use self::load::Connection;
use self::seed::{Estate, Registries, TEAMS};
use self::support::{Process, http};

const SIZES: [usize; 2] = [1_000, 10_000];
const LARGE_SIZES: [usize; 2] = [10_000, 100_000];
const VIEWS: usize = 201;
const MOST_FOR_A_PAGE: std::time::Duration = std::time::Duration::from_secs(10);

/// A page's name, whether its load is measured, and its address for a topic's number.
type Page = (&'static str, bool, fn(usize) -> String);

const PAGES: [Page; 17] = [
    ("Topic list", true, |_| "/topics".to_owned()),
    ("Topic page", true, |topic| format!("/topics/{}", seed::name(topic))),
    ("Approvals", true, |_| "/approvals".to_owned()),
    ("Review", true, |topic| format!("/requests/{}", seed::pending_request(topic))),
    ("Schemas tab", false, |topic| format!("/topics/{}/schemas", seed::name(topic))),
    ("Dashboard", false, |_| "/".to_owned()),
    ("Search, a topic", false, |topic| format!("/search?q={}", seed::name(topic))),
    ("Search, a field", false, |_| "/search?q=buyer_1".to_owned()),
    ("Search, a remark", false, |topic| format!("/search?q=ticket+{}", seed::label(topic))),
    ("Topic list, by text", false, |topic| format!("/topics?q={}", seed::name(topic))),
    ("Topic list, common text", false, |_| "/topics?q=parcel".to_owned()),
    ("Matrix", false, |_| "/promotions".to_owned()),
    ("Requests", false, |_| "/requests".to_owned()),
    ("Audit log", false, |_| "/audit".to_owned()),
    ("Audit log, a topic", false, |topic| format!("/audit?subject={}", seed::name(topic))),
    ("Audit log, by text", false, |topic| format!("/audit?q={}", seed::name(topic))),
    ("Audit log, absent text", false, |_| "/audit?q=refund+policy".to_owned()),
];

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn millis(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

/// As many of the reviewer's topics at either size.
fn topics() -> impl Iterator<Item = usize> + Clone {
    (KINDS.len()..SIZES[0]).filter(|topic| (topic / KINDS.len()).is_multiple_of(TEAMS))
}

/// Another user's write, as on a server that is in use.
async fn write(estate: &Estate) {
    estate
        .shop
        .author
        .ok("PUT /teams/team0/mailbox", json!({ "email": "team@shop.example" }))
        .await;
}

/// The median of one view at a time, each straight after a write. The sizes take turns.
async fn first_views(estates: &[Estate; 2], (_, _, path): Page) -> [f64; 2] {
    let (mut times, began) = ([Vec::new(), Vec::new()], Instant::now());
    for topic in topics().cycle().take(VIEWS).take_while(|_| began.elapsed() < MOST_FOR_A_PAGE) {
        for (estate, times) in estates.iter().zip(&mut times) {
            write(estate).await;
            let mut connection = Connection::open(&estate.shop.server.url, &estate.cookie).await;
            let began = Instant::now();
            connection.get(&path(topic)).await;
            times.push(millis(began));
        }
    }
    times.map(median)
}

/// Pages a second, while someone writes once a second.
async fn throughput(estate: &Estate, (_, _, path): Page) -> f64 {
    let keep_writing = async {
        let mut seconds = tokio::time::interval(std::time::Duration::from_secs(1));
        loop {
            seconds.tick().await;
            write(estate).await;
        }
    };
    let paths = Vec::from_iter(topics().map(path));
    tokio::select! {
        rate = load::run(&estate.shop.server.url, &estate.cookie, &paths) => rate,
        never = keep_writing => never,
    }
}

async fn first_visit_bytes(estate: &Estate) -> usize {
    let url = &estate.shop.server.url;
    let page = http().get(format!("{url}/sign-in")).send().await.unwrap().text().await.unwrap();
    let folder = page.split('"').find_map(|part| part.strip_suffix("/app.css")).unwrap();
    let mut bytes = 0;
    for file in ["app.css", "boot.js", "app.js", "app_bg.wasm", "icon.svg"] {
        let call = http().get(format!("{url}{folder}/{file}")).header("accept-encoding", "gzip");
        bytes +=
            call.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap().len();
    }
    bytes
}

async fn seed_both(registries: &Registries, [small, large]: [usize; 2]) -> [Estate; 2] {
    let mut estates =
        [Estate::seed(registries, small).await, Estate::seed(registries, large).await];
    println!("{small} and {large} topics");
    // So that the memory is that of the load.
    estates.iter_mut().for_each(Estate::restart);
    estates
}

async fn latencies(estates: &[Estate; 2]) {
    println!("page                     small ms  large ms  ratio");
    for page in PAGES {
        let [small, large] = first_views(estates, page).await;
        println!("{:24} {small:8.2}  {large:8.2}  {:5.2}", page.0, large / small);
    }
}

async fn measure() {
    let registries = Registries::default();
    let estates = seed_both(&registries, SIZES).await;
    let [_, large] = &estates;
    let floor = Process::spawn(
        std::process::Command::new(std::env::current_exe().unwrap())
            .arg("floor")
            .stdout(std::process::Stdio::piped()),
    );

    println!("page                 a second  floor  share");
    for page in PAGES.into_iter().filter(|page| page.1) {
        let floor = load::run(&floor.url, &large.cookie, &["/".to_owned()]).await;
        let rate = throughput(large, page).await;
        println!("{:20} {rate:8.0} {floor:6.0}  {:5.2}", page.0, rate / floor);
    }
    println!(
        "Peak memory: {:.0} MB, and the floor's {:.0} MB",
        large.shop.server.peak_memory(),
        floor.peak_memory()
    );

    latencies(&estates).await;
    let (whole, own) = publishing::measure(large, &registries).await;
    println!(
        "From approval to published: {whole:.1} ms, of which {own:.1} ms outside the registry"
    );
    let mut starts = Vec::new();
    for _ in 0..9 {
        let began = Instant::now();
        let server = large.start();
        http()
            .get(format!("{}/readyz", server.url))
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
        starts.push(millis(began));
    }
    println!("Time to ready: {:.0} ms", median(starts));
    println!("First visit: {} kB", first_visit_bytes(large).await / 1000);
    writers::measure(large).await;
}

#[tokio::main]
async fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("floor") => floor::serve().await,
        Some("large") => latencies(&seed_both(&Registries::default(), LARGE_SIZES).await).await,
        _ => measure().await,
    }
}
