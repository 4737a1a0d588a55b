//! Filters that find any part of a word.

use countersign_workflow::Paging;
use countersign_workflow::catalog::TopicFilter;
use countersign_workflow::manage::NewTopic;
use countersign_workflow::queries::AuditFilter;

use crate::support::Shop;

async fn topics(shop: &Shop, text: &str) -> Vec<String> {
    let filter = TopicFilter { search: text.to_owned(), ..TopicFilter::default() };
    let page = shop.app.topics(&filter, &Paging::first(3)).await.unwrap();
    page.items.into_iter().map(|topic| topic.name).collect()
}

#[tokio::test]
async fn any_text_is_taken_literally_and_found_in_the_middle_of_a_word() {
    let shop = Shop::open().await;
    let description = r#"Größe of "100%" NEAR(a b) OR x* -- $1 $? 返品"#;
    shop.app
        .add_topic(&shop.author, &NewTopic { name: "refunds", team: "Orders", description })
        .await
        .unwrap();
    for text in ["EFUND", "f", "röße", r#""100%""#, "NEAR(a b) OR x*", "$1 $?", "返品", description]
    {
        assert_eq!(topics(&shop, text).await, ["refunds"], "{text}");
    }
    for text in ["refunds OR orders", "ref*", "re_unds", r#"""""#, "undsref"] {
        assert_eq!(topics(&shop, text).await, [""; 0], "{text}");
    }
}

#[tokio::test]
async fn a_topic_is_found_by_what_it_says_now() {
    let shop = Shop::open().await;
    shop.add_topic("refunds", "Orders").await.unwrap();
    for description in ["Money back", "Returned goods"] {
        shop.app.describe_topic(&shop.author, "refunds", description).await.unwrap();
    }
    assert_eq!(topics(&shop, "turned").await, ["refunds"]);
    assert_eq!(topics(&shop, "money").await, [""; 0]);
    shop.app.remove_topic(&shop.author, "refunds").await.unwrap();
    assert_eq!(topics(&shop, "turned").await, [""; 0]);
}

#[tokio::test]
async fn a_text_that_most_topics_have_lists_them_in_order() {
    let shop = Shop::open().await;
    let fill = "WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1999)
        INSERT INTO topics (id, name, description, created_at) SELECT n, 'sales' || (2999 - n), '', 0 FROM numbers";
    shop.installation.execute(fill).await;
    assert_eq!(topics(&shop, "sales").await, ["sales1000", "sales1001", "sales1002"]);
    assert_eq!(topics(&shop, "les177").await, ["sales1770", "sales1771", "sales1772"]);
}

#[tokio::test]
async fn a_search_of_the_audit_log_goes_page_by_page_from_the_newest() {
    let shop = Shop::open().await;
    for (by, text) in
        [(&shop.author, "zebra 1"), (&shop.owner, "zebra 2"), (&shop.author, "zebra 3")]
    {
        shop.app.describe_topic(by, "orders", text).await.unwrap();
    }
    let filter =
        AuditFilter { search: "EBRA".into(), actor: "author".into(), ..AuditFilter::default() };
    let (mut paging, mut found) = (Paging::first(1), Vec::new());
    for _ in 0..2 {
        let page = shop.app.audit_log(&shop.admin, &filter, &paging).await.unwrap();
        found.extend(page.items.into_iter().map(|each| each.entry.detail));
        paging.cursor = page.next;
    }
    assert_eq!(found, ["zebra 3", "zebra 1"]);
    assert_eq!(paging.cursor, None);
}
