//! The least that a page of this kind costs: 50 rows from memory, through Leptos and axum.

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use leptos::prelude::*;

/// The server's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn page() -> String {
    let row = |number: usize| {
        view! {
            <tr>
                <td>
                    <a href=format!("/topics/topic-{number}")>{format!("topic-{number}")}</a>
                </td>
                <td>{format!("team{}", number % 20)}</td>
                <td>{number}</td>
            </tr>
        }
    };
    let page = || {
        view! {
            <html>
                <body>
                    <h1>"Topics"</h1>
                    <table>{(0..50).map(row).collect_view()}</table>
                </body>
            </html>
        }
    };
    Owner::new().with(|| page().to_html())
}

pub async fn serve() {
    let url = crate::support::serve(Router::new().route("/", get(async || Html(page())))).await;
    println!("The floor is listening on {url}");
    std::future::pending().await
}
