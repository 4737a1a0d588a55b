use countersign_workflow::catalog::LinkRole;
use countersign_workflow::manage::{NewLink, NewTopic};
use countersign_workflow::mirror::Origin::{Drift, Import, Request};
use countersign_workflow::notify::MailState;
use countersign_workflow::queries::AuditFilter;
use countersign_workflow::requests::State;
use countersign_workflow::{Code, Error, Paging};

use crate::support::*;

#[tokio::test]
async fn rule_8_the_first_read_is_the_baseline_and_what_follows_unasked_is_drift() {
    let shop = Shop::open().await;
    shop.dev.register("legacy-value", &order(0)).await;
    shop.app
        .add_topic(&shop.admin, &NewTopic { name: "legacy", team: "Orders", description: "" })
        .await
        .unwrap();
    shop.dev.register("legacy-value", &order(1)).await;

    let request = shop.submit_to(&shop.author, "legacy-value", "DEV", &order(2)).await.unwrap();
    assert_eq!(
        shop.app.review(request.id).await.unwrap().base.unwrap().number,
        2,
        "read at submit"
    );
    shop.see_through(request).await;
    assert_eq!(shop.origins("legacy-value", "DEV").await, [(1, Import), (2, Drift), (3, Request)]);
}

#[tokio::test]
async fn rule_8_content_that_the_subject_holds_is_refused_with_its_version() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.published(&order(1)).await;
    let refusal = shop
        .submit(&shop.author, &format!("// again\n{}", order(0).replace(',', ",\n")))
        .await
        .refusal();
    assert_eq!((refusal.code, refusal.version), (Code::AlreadyRegistered, Some(1)));
    assert!(refusal.message.contains("would not roll back"));
    shop.pending(&order(0).replace(r#""name":"Order""#, r#""name":"Order","doc":"New""#)).await;
}

#[tokio::test]
async fn rule_8_published_means_read_back() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    shop.dev.set(Mood::Forgetful);
    assert_eq!(shop.work(&request).await.state, State::Publishing);
    assert!(shop.mails("Published").await.is_empty());
}

#[tokio::test]
async fn rule_8_a_subject_wiped_and_refilled_is_not_mistaken_for_the_old_one() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.published(&order(1)).await;
    let request = shop.approved(&order(5)).await;
    shop.dev.wipe(SUBJECT).await;
    shop.dev.register(SUBJECT, &order(2)).await;
    shop.dev.register(SUBJECT, &order(3)).await;
    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert_eq!(shop.origins(SUBJECT, "DEV").await, [(1, Drift), (2, Drift)]);
}

#[tokio::test]
async fn rule_8_a_spell_without_rights_costs_no_history() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.dev.set(Mood::HidesSubjects);
    assert_eq!(shop.origins(SUBJECT, "DEV").await, [(1, Request)]);
}

#[tokio::test]
async fn rule_8_a_deletion_and_a_new_level_are_logged() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.dev.wipe(SUBJECT).await;
    shop.dev.set_level("NONE").await;
    assert_eq!(shop.origins(SUBJECT, "DEV").await, []);
    let log = shop.audit(AuditFilter { area: "version".into(), ..AuditFilter::default() }).await;
    let details: Vec<_> = log.iter().map(|logged| logged.entry.detail.as_str()).collect();
    assert_eq!(
        details,
        ["The registry no longer lists version 1", "The level is NONE; was BACKWARD"]
    );
}

#[tokio::test]
async fn rule_9_every_team_linked_in_that_environment_is_told_once() {
    let shop = Shop::open().await;
    shop.app.add_team(&shop.admin, "Elsewhere", "elsewhere@shop.example").await.unwrap();
    let links = [
        ("Analytics", "DEV", LinkRole::Consumer),
        ("Analytics", "DEV", LinkRole::Producer),
        ("Orders", "DEV", LinkRole::Producer),
        ("Elsewhere", "TST", LinkRole::Consumer),
    ];
    for (team, environment, role) in links {
        shop.app
            .add_link(
                &shop.admin,
                &NewLink {
                    contract: None,
                    scope: countersign_workflow::manage::Scope::Topic("orders"),
                    environment,
                    team,
                    role,
                },
            )
            .await
            .unwrap();
    }
    let request = shop.published(&order(0)).await;

    assert_eq!(shop.mailed("Review requested").await, ["colleague", "orders", "owner"]);
    assert_eq!(shop.mailed("Approved").await, ["author"]);
    let title = "Published: orders-value version 1 in DEV";
    assert_eq!(
        shop.mailed(title).await,
        ["analytics", "author", "colleague", "orders", "outsider", "owner"]
    );
    assert!(
        shop.mails(title)
            .await
            .iter()
            .all(|mail| mail.state == MailState::Unsent && mail.path == Some(request.path()))
    );

    let inbox = shop.app.inbox(&shop.outsider, &Paging::default()).await.unwrap().items;
    assert_eq!(inbox.iter().map(|item| item.title.as_str()).collect::<Vec<_>>(), [title]);
    assert_eq!(shop.app.counts(&shop.outsider).await.unwrap().unread, 1);
    shop.app.mark_read(&shop.outsider, Some(&request.path())).await.unwrap();
    assert_eq!(shop.app.counts(&shop.outsider).await.unwrap().unread, 0);
}

#[tokio::test]
async fn rule_9_two_workers_publish_and_announce_once() {
    let shop = Shop::open().await;
    let other_server = shop.installation.start().await;
    shop.approved(&order(0)).await;
    let (here, there) = tokio::join!(shop.app.run_due_jobs(), other_server.run_due_jobs());
    assert_eq!(here.unwrap() + there.unwrap(), 2, "the push, and what follows a closed request");
    assert_eq!(shop.mailed("Published").await, ["author", "colleague", "orders", "owner"]);
}

#[tokio::test]
async fn rule_10_every_step_is_logged_and_earlier_entries_stay_as_they_were() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    let before = shop.audit(AuditFilter::default()).await;
    shop.app.comment(&shop.outsider, request.id, None, "100% sure?", None).await.unwrap();
    shop.app.ask_for_changes(&shop.owner, request.id, "More", None).await.unwrap();
    shop.see_through(shop.revise(&shop.author, &request, &order(1)).await.unwrap()).await;
    assert_eq!(shop.audit(AuditFilter::default()).await[..before.len()], before);

    let steps = async |filter| {
        let entries = shop.audit(filter).await;
        entries
            .iter()
            .map(|logged| format!("{} {}", logged.entry.actor, logged.entry.action))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        steps(AuditFilter {
            area: "request".into(),
            environment: "DEV".into(),
            ..AuditFilter::default()
        })
        .await,
        [
            "author request.submitted",
            "outsider request.commented",
            "owner request.changes_requested",
            "author request.revised",
            "owner request.approved",
            "(system) request.published",
        ]
    );
    assert_eq!(
        steps(AuditFilter { search: "%".into(), ..AuditFilter::default() }).await,
        ["outsider request.commented"]
    );
    assert_eq!(
        steps(AuditFilter { actor: "Owner".into(), ..AuditFilter::default() }).await.len(),
        2
    );
    assert_eq!(shop.app.topic_history("orders", &Paging::default()).await.unwrap().items.len(), 7);
    assert_eq!(
        shop.app.audit_log(&shop.owner, &AuditFilter::default(), &Paging::default()).await.code(),
        Code::Forbidden
    );
}

#[tokio::test]
async fn rule_10_a_change_that_cannot_be_logged_does_not_happen() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    shop.installation.execute("ALTER TABLE audit RENAME TO mislaid").await;
    assert!(matches!(shop.approve(&shop.owner, &request).await, Err(Error::Fault(_))));
    assert!(shop.app.add_team(&shop.admin, "Unlogged", "").await.is_err());
    shop.installation.execute("ALTER TABLE mislaid RENAME TO audit").await;

    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert!(shop.mails("Approved").await.is_empty());
    assert_eq!(shop.app.team("Unlogged").await.code(), Code::NotFound);
}
