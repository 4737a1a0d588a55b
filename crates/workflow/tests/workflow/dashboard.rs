//! The figures on the dashboard.

use std::time::Duration;

use crate::support::{Shop, order};

#[tokio::test]
async fn the_dashboard_counts_each_week_s_requests_and_the_median_wait() {
    let shop = Shop::open().await;
    for hours in [1, 5, 9] {
        let request = shop.hours_ago(200 + hours, shop.pending(&order(0))).await;
        shop.hours_ago(200, shop.app.decline(&shop.owner, request.id, "No.", None)).await.unwrap();
        // The worker has counted the earlier ones, and not yet the last.
        shop.app.run_due_jobs().await.unwrap();
    }
    shop.pending(&order(0)).await;
    let weeks = shop.app.weekly_requests().await.unwrap();
    let hours = |wait: Duration| wait.as_secs() / 3600;
    let shown = Vec::from_iter(
        weeks[7..].iter().map(|week| (week.requests, week.time_to_decision.map(hours))),
    );
    assert_eq!(shown, [(0, None), (3, Some(5)), (1, None)]);
}
