//! Teams are renamed, merged and removed, and the history and the open requests stay whole.

use countersign_workflow::catalog::{LinkRole, NamespaceMode, Policy, Role};
use countersign_workflow::queries::{AuditFilter, Queue, ReportFilter};
use countersign_workflow::requests::{SignOffAnswer, State};
use countersign_workflow::usage::{Fetch, Fetched};
use countersign_workflow::{Code, Paging};

use crate::support::{CONFIRMED, Refused, SUBJECT, Shop, fields, order};

#[tokio::test]
async fn a_renamed_team_answers_to_both_names() {
    let shop = Shop::open().await;
    let open = shop.pending(&order(0)).await;
    assert_eq!(shop.app.rename_team(&shop.owner, "Orders", "Sales").await.code(), Code::Forbidden);
    assert_eq!(
        shop.app.rename_team(&shop.admin, "Orders", "analytics").await.code(),
        Code::Duplicate
    );
    shop.app.rename_team(&shop.admin, "Orders", "Sales").await.unwrap();
    assert_eq!(shop.app.team("orders").await.unwrap().name, "Sales");
    assert_eq!(shop.see_through(open).await.subject.team, "Sales");
    let log = shop.audit(AuditFilter { team: "Sales".to_owned(), ..AuditFilter::default() }).await;
    assert_eq!(
        (&*log[0].entry.action, log[0].entry.team.as_deref()),
        ("team.added", Some("Orders"))
    );
}

#[tokio::test]
async fn a_merge_keeps_the_approvals_of_open_requests_and_the_names_in_closed_ones() {
    let shop = Shop::open().await;
    shop.namespace("orders", "Orders", NamespaceMode::Reviewed).await;
    shop.published(&order(0)).await;
    shop.set_policy("DEV", Policy { approvals: 2, ..Policy::default() }).await;
    let open = shop.approved(&order(1)).await;
    shop.app.set_fallback(&shop.admin, "Analytics", Some("Orders")).await.unwrap();

    let merged = shop.app.merge_teams(&shop.admin, "Orders", "Analytics", false).await.unwrap();
    assert_eq!((merged.member_count, merged.topic_count, merged.fallback), (4, 1, None));
    assert_eq!(shop.app.team_names().await.unwrap(), ["Analytics"]);
    assert_eq!(shop.app.namespaces().await.unwrap()[0].team, "Analytics");
    assert_eq!(shop.queue(&shop.outsider, Queue::Reviews).await, [open.id]);
    assert_eq!(
        shop.work(&shop.approve(&shop.outsider, &open).await.unwrap()).await.state,
        State::Published
    );

    let report = shop
        .app
        .published_changes(&shop.auditor, &ReportFilter::default(), &Paging::default())
        .await;
    let approvers =
        Vec::from_iter(report.unwrap().items.into_iter().map(|row| row.approvers.join(", ")));
    assert_eq!(approvers, ["owner for Orders, outsider for Analytics", "owner for Orders"]);
    shop.app.add_team(&shop.admin, "Orders", "").await.unwrap();
    assert_eq!(shop.app.team("Orders").await.unwrap().member_count, 0);
}

#[tokio::test]
async fn a_merge_loses_no_contract_and_lets_no_sign_off_stand_for_another() {
    let shop = Shop::open().await;
    shop.published(&order(2)).await;
    let payer = shop.member("payer", "Payments", Role::Member).await;
    shop.reader_of("Analytics", "f1").await;
    let theirs = shop.reader_of("Payments", "f0").await;
    let merge = async || shop.app.merge_teams(&shop.admin, "Payments", "Analytics", false).await;
    assert!(merge().await.refusal().message.contains("with different contracts"));

    shop.app.set_contract(&payer, theirs.id, Some(&fields("f1")), CONFIRMED).await.unwrap();
    let open = shop.approved(&order(1)).await;
    shop.say(&shop.outsider, &open, SignOffAnswer::SignedOff, "").await.unwrap();
    merge().await.unwrap();
    assert_eq!(shop.missing(&open).await, ["Sign-off from Analytics"]);
    let links = shop.app.links(&shop.app.topic("orders").await.unwrap()).await.unwrap();
    assert_eq!(
        Vec::from_iter(links.iter().map(|it| (&*it.team, it.is_accepted))),
        [("Analytics", true)]
    );
}

#[tokio::test]
async fn a_sign_off_follows_its_team_into_one_that_is_not_affected() {
    let shop = Shop::open().await;
    shop.published(&order(1)).await;
    shop.member("payer", "Payments", Role::Member).await;
    shop.reader_of("Analytics", "f0").await;
    let open = shop.pending(&order(0)).await;
    shop.say(&shop.outsider, &open, SignOffAnswer::SignedOff, "").await.unwrap();
    shop.app.merge_teams(&shop.admin, "Analytics", "Payments", false).await.unwrap();
    shop.see_through(open).await;
}

#[tokio::test]
async fn a_team_is_removed_once_nothing_depends_on_it() {
    let shop = Shop::open().await;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, None).await;
    shop.app.set_tag_reviewer(&shop.admin, "PII", Some("Analytics"), false).await.unwrap();
    let published = shop.published(&order(0)).await;
    let refusal = shop.app.remove_team(&shop.admin, "Analytics").await.refusal();
    assert_eq!(refusal.reasons, ["It is linked to orders.", "It reviews the tags PII."]);

    shop.app.remove_link(&shop.outsider, link.id, true).await.unwrap();
    shop.app.set_tag_reviewer(&shop.admin, "PII", None, false).await.unwrap();
    shop.app.remove_team(&shop.admin, "Analytics").await.unwrap();
    assert_eq!(shop.app.team("Analytics").await.code(), Code::NotFound);
    assert!(shop.app.operator_act_as("outsider").await.unwrap().teams.is_empty());
    let then = shop.app.review(published.id).await.unwrap().approval_status.affected;
    assert_eq!(then[0].impact.team, "Analytics");
}

#[tokio::test]
async fn what_a_teams_clients_fetched_follows_it_and_ends_with_it() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.published(&order(1)).await;
    shop.member("payer", "Payments", Role::Member).await;
    let environment = shop.app.environment("DEV").await.unwrap().id;
    for (team, number, hours) in [("Analytics", 1, 9), ("Payments", 2, 5), ("Payments", 1, 1)] {
        let team = shop.app.team(team).await.unwrap().id;
        let what = Fetched::Version { subject: SUBJECT.to_owned(), number };
        let fetch = [Fetch { environment, team, role: LinkRole::Consumer, what }];
        shop.hours_ago(hours, shop.app.note_fetches(&fetch)).await.unwrap();
    }
    let topic = shop.app.topic("orders").await.unwrap();
    let latest = shop.app.usage_of_topic(&topic).await.unwrap()[1].last_fetched_at;

    shop.app.merge_teams(&shop.admin, "Payments", "Analytics", false).await.unwrap();
    let seen = shop.app.usage_of_topic(&topic).await.unwrap();
    assert_eq!(
        Vec::from_iter(seen.iter().map(|it| (&*it.team, &it.versions[..], it.last_fetched_at))),
        [("Analytics", &[1, 2][..], latest)]
    );
    shop.app.remove_team(&shop.admin, "Analytics").await.unwrap();
    assert!(shop.installation.texts("SELECT role FROM schema_fetches").await.is_empty());
}
