//! The end of a field's life, and of a topic's.

use countersign_workflow::catalog::{Lifecycle, LinkRole, Role, TopicFilter};
use countersign_workflow::manage::Deprecation;
use countersign_workflow::{Code, Paging, Timestamp};

use crate::support::{Refused, SUBJECT, Shop, order};

async fn listed(shop: &Shop, lifecycle: Lifecycle) -> Vec<String> {
    let filter = TopicFilter { lifecycle, ..TopicFilter::default() };
    let page = shop.app.topics(&filter, &Paging::default()).await.unwrap();
    page.items.into_iter().map(|topic| topic.name).collect()
}

#[tokio::test]
async fn the_teams_that_read_a_field_hear_once_that_it_is_deprecated() {
    let shop = Shop::open().await;
    shop.published(&order(1)).await;
    shop.member("payer", "Payments", Role::Member).await;
    shop.reader_of("Analytics", "f0").await;
    shop.reader_of("Payments", "id").await;
    let deprecated = |fields| order(fields).replace(r#""f0""#, r#""f0","deprecated":true"#);
    for fields in [1, 2] {
        shop.published(&deprecated(fields)).await;
        shop.app.run_due_jobs().await.unwrap();
    }
    assert_eq!(shop.mailed("A field that you read is deprecated").await, ["analytics", "outsider"]);
    assert!(
        shop.mails("Published: orders-value version 2").await[0]
            .body
            .contains("1 field deprecated")
    );

    let (topic, dev) = (shop.app.topic("orders").await, shop.app.environment("DEV").await);
    let used = shop.app.field_use(&topic.unwrap(), &dev.unwrap()).await.unwrap();
    let still = used.fields.iter().filter(|(field, _)| field.is_deprecated);
    assert_eq!(
        Vec::from_iter(still.map(|(field, teams)| (&*field.path, &*teams[0]))),
        [("f0", "Analytics")]
    );
}

#[tokio::test]
async fn a_topic_that_others_use_is_archived_only_after_its_date() {
    let shop = Shop::open().await;
    let published = shop.published(&order(0)).await;
    shop.link("Analytics", "DEV", LinkRole::Consumer, None).await;
    shop.add_topic("orders.v2", "Orders").await.unwrap();
    let archive =
        async |is_archived| shop.app.archive_topic(&shop.owner, "orders", is_archived).await;
    let deprecate = async |sunset: &str, successor| {
        shop.app
            .deprecate_topic(&shop.owner, "orders", Some(Deprecation { sunset, successor }))
            .await
    };
    assert!(archive(true).await.refusal().message.contains("Deprecate it with a date first"));
    assert_eq!(deprecate("2020-01-01", None).await.refusal().field, Some("sunset"));
    assert_eq!(deprecate("2999-01-01", Some("orders")).await.refusal().field, Some("successor"));
    deprecate("2999/01/01", Some("orders.v2")).await.unwrap();
    let mail = shop.mails("Deprecated: orders").await.remove(0);
    assert_eq!(
        (&*mail.recipient, &*mail.body),
        ("analytics@shop.example", "It may be archived from 2999-01-01. Use `orders.v2` instead.")
    );
    assert_eq!(listed(&shop, Lifecycle::Deprecated).await, ["orders"]);
    assert!(archive(true).await.refusal().message.contains("Wait until 2999-01-01"));

    deprecate(&Timestamp::now().date(), None).await.unwrap();
    let open = shop.pending(&order(1)).await;
    assert_eq!(archive(true).await.code(), Code::InUse);
    shop.app.withdraw(&shop.author, open.id).await.unwrap();
    assert_eq!(
        shop.app.archive_topic(&shop.outsider, "orders", true).await.code(),
        Code::Forbidden
    );
    archive(true).await.unwrap();
    assert_eq!(listed(&shop, Lifecycle::Active).await, ["orders.v2"]);
    assert_eq!(listed(&shop, Lifecycle::Archived).await, ["orders"]);
    assert_eq!(shop.submit(&shop.author, &order(1)).await.code(), Code::WrongState);
    assert_eq!(shop.app.review(published.id).await.unwrap().approval_status.approvers, ["owner"]);

    archive(false).await.unwrap();
    shop.published(&order(1)).await;
}

#[tokio::test]
async fn imported_junk_stays_archived_and_an_emptied_topic_can_be_removed() {
    let shop = Shop::open().await;
    for subject in ["tmp-value", "Scratch", SUBJECT] {
        shop.dev.register(subject, &order(0)).await;
    }
    shop.sync("DEV").await;
    shop.app
        .archive_several(&shop.admin, &["tmp".to_owned()], &["Scratch".to_owned()])
        .await
        .unwrap();
    shop.sync("DEV").await;
    assert_eq!(shop.app.count_unowned().await.unwrap(), 0);
    assert_eq!(shop.app.search("tmp", 5).await.unwrap().names, []);
    assert!(shop.app.shared_subjects("", &Paging::default()).await.unwrap().items.is_empty());

    assert!(
        shop.app
            .remove_topic(&shop.owner, "orders")
            .await
            .refusal()
            .message
            .ends_with("Archive it instead.")
    );
    shop.dev.wipe(SUBJECT).await;
    shop.sync("DEV").await;
    shop.app.remove_topic(&shop.owner, "orders").await.unwrap();
    shop.sync("DEV").await;
    assert_eq!(shop.app.topic("orders").await.code(), Code::NotFound);
}

#[tokio::test]
async fn a_topic_that_is_archived_during_a_submission_takes_no_request() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let (reached, resume) = shop.dev.pause_next_dry_run();
    let archive = async {
        reached.await.unwrap();
        shop.app.archive_topic(&shop.owner, "orders", true).await.unwrap();
        resume.send(()).unwrap();
    };
    let next = order(1);
    let (submitted, ()) = tokio::join!(shop.submit(&shop.author, &next), archive);
    assert!(submitted.refusal().message.contains("is archived"));
}
