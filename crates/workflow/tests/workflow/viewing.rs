//! Pages use answers again, and must never show what was out of date when they were asked for.

use std::time::Duration;

use countersign_workflow::{Timestamp, Workflow};
use futures_util::future::join_all;

use crate::support::{Shop, order};

async fn description(app: &Workflow) -> String {
    app.topic("orders").await.unwrap().description
}

#[tokio::test]
async fn a_page_sees_what_it_wrote_and_what_any_other_process_wrote_before_it() {
    let shop = Shop::open().await;
    let page = shop.app.for_viewing().await;
    assert_eq!(description(&page).await, "");
    page.describe_topic(&shop.owner, "orders", "Own").await.unwrap();
    assert_eq!(description(&page).await, "Own");

    let replica = shop.installation.start().await;
    replica.describe_topic(&shop.owner, "orders", "Replica").await.unwrap();
    assert_eq!(description(&shop.app.for_viewing().await).await, "Replica");

    let page = shop.app.for_viewing().await;
    description(&page).await;
    shop.installation.execute("UPDATE topics SET description = 'By hand'").await;
    assert_eq!(description(&page).await, "Replica", "it asked again");
    assert_eq!(description(&shop.app).await, "By hand");
    assert_eq!(description(&shop.app.for_viewing().await).await, "By hand");
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_that_are_asked_for_together_all_see_the_last_write() {
    let shop = Shop::open().await;
    let browse = async || loop {
        description(&shop.app.for_viewing().await).await;
        tokio::task::yield_now().await;
    };
    let write_and_look = async {
        for round in 0..20 {
            let update = format!("UPDATE topics SET description = '{round}'");
            shop.installation.execute(&update).await;
            let pages = (0..8).map(async |_| description(&shop.app.for_viewing().await).await);
            assert_eq!(join_all(pages).await, vec![round.to_string(); 8]);
        }
    };
    tokio::select! { () = write_and_look => {}, () = browse() => {} }
}

#[tokio::test]
async fn the_pace_counts_each_week_s_requests_and_the_median_wait() {
    let shop = Shop::open().await;
    for hours in [1, 5, 9] {
        let request = Timestamp::hours_ago(200 + hours, shop.pending(&order(0))).await;
        Timestamp::hours_ago(200, shop.app.decline(&shop.owner, request.id, "No.", None))
            .await
            .unwrap();
    }
    shop.pending(&order(0)).await;
    let weeks = shop.app.pace().await.unwrap();
    let hours = |wait: Duration| wait.as_secs() / 3600;
    let shown = Vec::from_iter(
        weeks[7..].iter().map(|week| (week.requests, week.time_to_decision.map(hours))),
    );
    assert_eq!(shown, [(0, None), (3, Some(5)), (1, None)]);
}
