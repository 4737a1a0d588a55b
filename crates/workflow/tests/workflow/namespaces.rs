//! A prefix is a standing rule with an owner.

use countersign_workflow::Code;
use countersign_workflow::catalog::{
    LinkRole,
    NamespaceMode::{Observed, Reviewed},
    Role,
};
use countersign_workflow::impact::Status;
use countersign_workflow::manage::NewSharedSubject;
use countersign_workflow::manage::assignments::{Apply, Rules};
use countersign_workflow::mirror::{DriftFilter, Origin};
use countersign_workflow::queries::Queue;

use crate::support::{Refused, SUBJECT, Shop, breaking_order, order, schema};

async fn owners(shop: &Shop, subject: &str) -> String {
    shop.app.subject(subject).await.unwrap().team
}

#[tokio::test]
async fn a_prefix_that_was_assigned_once_also_covers_what_comes_later() {
    let shop = Shop::open().await;
    shop.dev.register("pg.public.carts-value", &order(0)).await;
    shop.sync("DEV").await;
    let assign = async |team| {
        let rule = Rules::Prefix { prefix: "pg.public.*", team };
        shop.app.assign_in_bulk(&shop.admin, rule, Apply::AllOrNothing).await.unwrap()
    };
    assert_eq!(assign("Analytics").await.namespaces[0].name, "pg.public.*");
    assert_eq!(assign("Analytics").await.namespaces, []);
    assert!(assign("Orders").await.errors[0].message.contains("is a namespace of Analytics"));

    shop.namespace("pg.public.orders", "Orders", Reviewed).await;
    for subject in ["pg.public.users-value", "pg.public.Row", "pg.public.orders-key", "pg.x-value"]
    {
        shop.dev.register(subject, &order(0)).await;
    }
    shop.sync("DEV").await;
    assert_eq!(owners(&shop, "pg.public.users-value").await, "Analytics");
    assert_eq!(owners(&shop, "pg.public.Row").await, "Analytics");
    assert_eq!(owners(&shop, "pg.public.orders-key").await, "Orders");
    assert_eq!(owners(&shop, "pg.x-value").await, "nobody");

    let refusal = shop.add_topic("pg.public.mine", "Orders").await.refusal();
    assert!(refusal.message.starts_with("Names that start with `pg.public.` belong to Analytics."));
    let shared = NewSharedSubject { name: "pg.public.Mine", team: "Orders", description: "" };
    assert_eq!(shop.app.add_shared_subject(&shop.owner, &shared).await.code(), Code::Forbidden);
    shop.add_topic("pg.public.mine", "Analytics").await.unwrap();
}

#[tokio::test]
async fn an_observed_version_is_no_drift_and_alerts_only_the_teams_that_it_breaks() {
    let shop = Shop::open().await;
    shop.published(&order(2)).await;
    shop.sync("DEV").await;
    shop.reader_of("Analytics", "f1").await;
    shop.member("payer", "Payments", Role::Member).await;
    shop.reader_of("Payments", "id").await;
    shop.namespace("ord", "Orders", Observed).await;
    assert!(shop.mailed("Now observed: ord*").await.contains(&"outsider".to_owned()));

    shop.dev.register(SUBJECT, &order(1)).await;
    shop.dev.register("orders.new-value", &order(0)).await;
    for _ in 0..2 {
        shop.sync("DEV").await;
    }
    assert!(shop.drift().await.is_empty());
    assert_eq!(shop.origins(SUBJECT, "DEV").await, [(1, Origin::Request), (2, Origin::Observed)]);
    assert_eq!(shop.origins("orders.new-value", "DEV").await, [(1, Origin::Observed)]);
    assert_eq!(
        shop.mailed("Contract broken: orders-value in DEV").await,
        ["analytics", "author", "colleague", "orders", "outsider", "owner"]
    );
    assert!(shop.mails("Contract broken").await[0].body.contains("`f1`"));

    // Losing a version is still nothing that a tool does by itself.
    shop.dev.wipe("orders.new-value").await;
    shop.sync("DEV").await;
    assert_eq!(shop.drift().await[0].what(), "Version 1 was deleted");
}

#[tokio::test]
async fn another_teams_topic_in_an_observed_namespace_stays_reviewed() {
    let shop = Shop::open().await;
    shop.sync("DEV").await;
    shop.namespace("ord", "Analytics", Observed).await;
    assert_eq!(shop.mailed("Now observed").await, ["analytics", "outsider"]);
    shop.dev.register(SUBJECT, &order(0)).await;
    shop.sync("DEV").await;
    assert_eq!(shop.origins(SUBJECT, "DEV").await, [(1, Origin::Drift)]);

    shop.namespace("ord", "Orders", Observed).await;
    assert!(shop.mailed("Now observed").await.contains(&"owner".to_owned()));
}

#[tokio::test]
async fn owners_acknowledge_all_the_drift_that_they_saw_and_no_other() {
    let shop = Shop::open().await;
    shop.add_topic("other", "Analytics").await.unwrap();
    shop.sync("DEV").await;
    shop.dev.register("other-value", &order(0)).await;
    for fields in 0..3 {
        shop.dev.register(SUBJECT, &order(fields)).await;
    }
    shop.sync("DEV").await;
    let newest = shop.drift().await.last().unwrap().id;
    shop.dev.register(SUBJECT, &order(3)).await;
    shop.sync("DEV").await;
    let close = async |prefix: &str, note| {
        let filter = DriftFilter { prefix: prefix.to_owned(), ..DriftFilter::default() };
        shop.app.acknowledge_matching_drift(&shop.owner, &filter, newest, note).await
    };
    assert_eq!(close("", " ").await.code(), Code::Invalid);
    assert_eq!(close("oth", "Ours.").await.unwrap(), 0);
    assert_eq!(close("", "Ours.").await.unwrap(), 3);
    let left =
        Vec::from_iter(shop.drift().await.into_iter().map(|it| (it.subject.name, it.version)));
    assert_eq!(left, [("other-value".to_owned(), Some(1)), (SUBJECT.to_owned(), Some(4))]);
}

#[tokio::test]
async fn a_namespace_moves_with_its_open_requests_and_its_history() {
    let shop = Shop::open().await;
    shop.member("payer", "Payments", Role::Member).await;
    shop.add_topic("orders.paid", "Payments").await.unwrap();
    shop.namespace("orders", "Orders", Reviewed).await;
    let (published, open) = (shop.published(&order(0)).await, shop.pending(&order(1)).await);

    shop.namespace("orders", "Analytics", Reviewed).await;
    assert_eq!(owners(&shop, SUBJECT).await, "Analytics");
    assert_eq!(owners(&shop, "orders.paid-value").await, "Payments");
    assert_eq!(shop.queue(&shop.outsider, Queue::Reviews).await, [open.id]);
    assert_eq!(shop.queue(&shop.owner, Queue::Reviews).await, []);
    let before = shop.app.review(published.id).await.unwrap().approval_status;
    assert_eq!(before.approved_by.as_deref(), Some("owner for Orders"));
}

#[tokio::test]
async fn a_subject_that_is_named_after_a_topic_and_a_record_belongs_to_the_topic() {
    let shop = Shop::open().await;
    let paid = |text: String| text.replace("Order", "Paid");
    for name in [
        "orders-Order",
        "orders-shop.Paid",
        "audit-log-shop.Entry",
        "common-money.proto",
        "late-Event",
    ] {
        shop.dev
            .register(name, &if name.ends_with("Paid") { paid(order(0)) } else { order(0) })
            .await;
    }
    shop.sync("DEV").await;
    let topic = async |name| shop.app.subject(name).await.unwrap().topic;
    assert_eq!(topic("orders-shop.Paid").await.as_deref(), Some("orders"));
    assert_eq!(topic("audit-log-shop.Entry").await.as_deref(), Some("audit-log"));
    assert_eq!((topic("common-money.proto").await, topic("late-Event").await), (None, None));
    shop.add_topic("late", "Analytics").await.unwrap();
    assert_eq!(owners(&shop, "late-Event").await, "Analytics");

    // A contract for one record says nothing of the topic's others.
    let contract = breaking_order();
    shop.link("Analytics", "DEV", LinkRole::Consumer, schema(&contract)).await;
    for (subject, text, status) in [
        ("orders-Order", order(1), Status::Breaks),
        ("orders-shop.Paid", paid(order(1)), Status::Unknown),
    ] {
        let request = shop.submit_to(&shop.author, subject, "DEV", &text).await.unwrap();
        let affected = shop.app.review(request.id).await.unwrap().approval_status.affected;
        assert_eq!(affected[0].impact.status, status, "{subject}");
    }
    let squatter =
        NewSharedSubject { name: "orders-shop.Lost", team: "Analytics", description: "" };
    assert_eq!(
        shop.app.add_shared_subject(&shop.outsider, &squatter).await.code(),
        Code::Forbidden
    );
    let added = shop.app.add_record_subject(&shop.owner, "orders", "shop.Lost").await.unwrap();
    assert_eq!(added.path(), "/topics/orders/schemas?part=shop.Lost");
}
