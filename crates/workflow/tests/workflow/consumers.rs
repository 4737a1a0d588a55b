//! Contracts, and a linked team's sign-off decision.

use countersign_workflow::Code;
use countersign_workflow::catalog::{LinkRole, Role};
use countersign_workflow::impact::Status;
use countersign_workflow::manage::{NewContract, NewLink, NewTopic, Scope};
use countersign_workflow::queries::{AuditFilter, Queue};
use countersign_workflow::requests::{NewRequest, Request, Seen, SignOffAnswer, State};

use crate::support::{
    CONFIRMED, Refused, SUBJECT, Shop, breaking_order, fields, file, order, schema,
};

/// Version 1 has `total`, which `order(n)` removes. BACKWARD allows that.
async fn shop() -> Shop {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop
}

impl Shop {
    async fn statuses(&self, request: &Request) -> Vec<String> {
        let affected = self.app.review(request.id).await.unwrap().approval_status.affected;
        affected.iter().map(|each| format!("{} {}", each.impact.team, each.impact.status)).collect()
    }
}

#[tokio::test]
async fn the_requester_sees_whom_it_breaks_whatever_form_a_contract_has() {
    let shop = shop().await;
    let (old, narrow) = (breaking_order(), order(0));
    let contracts = [
        ("Fields", Some(fields("total"))),
        ("Pinned", Some(NewContract::Version { number: 1, message: None })),
        ("Reader", schema(&old)),
        ("Silent", None),
        ("Id", Some(fields("id"))),
        ("Narrow", schema(&narrow)),
    ];
    for (team, contract) in contracts {
        shop.app.add_team(&shop.admin, team, "").await.unwrap();
        shop.link(team, "DEV", LinkRole::Consumer, contract).await;
    }
    let new = NewRequest {
        subject: SUBJECT,
        environment: "DEV",
        schema: file(&narrow),
        ..NewRequest::default()
    };
    let draft = shop.app.validate_request(&shop.author, &new).await.unwrap();
    let impact = shop.app.impact_of_draft(&draft).await.unwrap();
    let broken = impact.iter().filter(|each| each.status == Status::Breaks);
    assert_eq!(broken.map(|each| each.breaches[0].path.as_str()).collect::<Vec<_>>(), ["total"; 3]);
    assert_eq!(
        shop.statuses(&shop.pending(&narrow).await).await,
        [
            "Fields breaks",
            "Pinned breaks",
            "Reader breaks",
            "Silent unknown",
            "Id safe",
            "Narrow safe"
        ]
    );
}

#[tokio::test]
async fn an_approved_change_waits_for_the_team_that_it_breaks() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    let request = shop.approved(&order(0)).await;
    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert_eq!(shop.missing(&request).await, ["Sign-off from Analytics"]);
    assert_eq!(shop.mailed("Sign-off").await, ["analytics", "outsider"], "told beforehand");
    assert_eq!(shop.queue(&shop.outsider, Queue::SignOffs).await, [request.id]);
    assert_eq!(shop.queue(&shop.colleague, Queue::Reviews).await, []);

    for stranger in [&shop.owner, &shop.admin, &shop.auditor] {
        assert_eq!(
            shop.say(stranger, &request, SignOffAnswer::SignedOff, "").await.code(),
            Code::Forbidden
        );
    }
    assert_eq!(
        shop.say(&shop.outsider, &request, SignOffAnswer::Objected, " ").await.code(),
        Code::Invalid
    );
    shop.say(&shop.outsider, &request, SignOffAnswer::Objected, "Not before Friday.")
        .await
        .unwrap();
    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert!(shop.mailed("Objection").await.contains(&"author".to_owned()));
    assert_eq!(shop.dev.texts(SUBJECT).await.len(), 1);

    shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.unwrap();
    assert_eq!(shop.work(&request).await.version, Some(2));
}

#[tokio::test]
async fn a_sign_off_is_for_one_revision_and_may_come_first() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    let first = shop.pending(&order(0)).await;
    assert_eq!(
        shop.say(&shop.outsider, &first, SignOffAnswer::SignedOff, "").await.unwrap().state,
        State::Pending
    );
    let second = shop.revise(&shop.author, &first, &order(1)).await.unwrap();
    assert_eq!(shop.missing(&second).await, ["1 approval from Orders", "Sign-off from Analytics"]);
    assert_eq!(
        shop.say(&shop.outsider, &first, SignOffAnswer::SignedOff, "").await.code(),
        Code::StaleRevision
    );
    shop.say(&shop.outsider, &second, SignOffAnswer::SignedOff, "").await.unwrap();
    shop.see_through(second).await;
}

#[tokio::test]
async fn a_contract_that_holds_again_releases_the_change() {
    let shop = shop().await;
    let link = shop.reader_of("Analytics", "total").await;
    let request = shop.approved(&order(0)).await;
    assert_eq!(
        shop.app.set_contract(&shop.owner, link.id, None, CONFIRMED).await.code(),
        Code::Forbidden
    );
    assert_eq!(
        shop.app.set_contract(&shop.admin, link.id, None, CONFIRMED).await.code(),
        Code::Forbidden,
        "no vote"
    );
    assert_eq!(shop.app.remove_link(&shop.admin, link.id, true).await.code(), Code::Forbidden);
    shop.app.set_contract(&shop.outsider, link.id, Some(&fields("id")), CONFIRMED).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn a_link_that_was_never_accepted_must_be_acknowledged_and_does_not_block() {
    let shop = shop().await;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, Some(fields("total"))).await;
    assert_eq!(shop.app.accept_link(&shop.outsider, link.id, None).await.code(), Code::Forbidden);
    assert_eq!(
        shop.app.links_to_accept(&shop.owner, &Default::default()).await.unwrap().items[0].id,
        link.id
    );
    let request = shop.pending(&order(0)).await;
    assert_eq!(shop.approve(&shop.owner, &request).await.refusal().field, Some("acknowledge"));
    let seen = Seen { revision: 1, round: None, acknowledges: true };
    shop.app.approve(&shop.owner, request.id, seen, "").await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn a_lead_overrides_with_a_reason_that_is_audited_and_sent() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    let request = shop.approved(&order(0)).await;
    assert_eq!(
        shop.say(&shop.colleague, &request, SignOffAnswer::Overridden, "Now.").await.code(),
        Code::Forbidden
    );
    assert_eq!(
        shop.say(&shop.owner, &request, SignOffAnswer::Overridden, "").await.code(),
        Code::Invalid
    );
    shop.say(&shop.owner, &request, SignOffAnswer::Overridden, "The law demands it.")
        .await
        .unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
    assert_eq!(shop.mailed("Overridden").await, ["analytics", "outsider"]);
    let log = shop.audit(AuditFilter::default()).await;
    assert!(
        log.iter().any(|each| each.entry.action == "request.overridden"
            && each.entry.detail.contains("The law"))
    );
}

#[tokio::test]
async fn a_prefix_link_covers_later_topics_and_is_accepted_for_each() {
    let shop = shop().await;
    let reader = breaking_order();
    let new = NewLink {
        scope: Scope::Prefix("ord"),
        environment: "DEV",
        team: "Analytics",
        role: LinkRole::Consumer,
        contract: schema(&reader),
    };
    let link = shop.app.add_link(&shop.outsider, &new).await.unwrap();
    for name in ["ordinals", "stock"] {
        shop.app
            .add_topic(&shop.author, &NewTopic { name, team: "Orders", description: "" })
            .await
            .unwrap();
    }
    assert_eq!(
        shop.app.accept_link(&shop.owner, link.id, Some("stock")).await.code(),
        Code::Invalid
    );
    shop.app.accept_link(&shop.owner, link.id, Some("orders")).await.unwrap();
    let covered = shop.app.link_by_topic(link.id).await.unwrap();
    let covered: Vec<_> =
        covered.iter().map(|each| (each.topic.as_deref().unwrap(), each.is_accepted)).collect();
    assert_eq!(covered, [("orders", true), ("ordinals", false)]);
    assert_eq!(shop.missing(&shop.approved(&order(0)).await).await, ["Sign-off from Analytics"]);
}

#[tokio::test]
async fn a_link_is_copied_to_the_next_environment_with_its_contract() {
    let shop = shop().await;
    let link = shop
        .link(
            "Analytics",
            "DEV",
            LinkRole::Consumer,
            Some(NewContract::Version { number: 1, message: None }),
        )
        .await;
    assert_eq!(
        shop.app.copy_link(&shop.outsider, link.id, "PRD", true).await.code(),
        Code::Invalid
    );
    let copy = shop.app.copy_link(&shop.outsider, link.id, "TST", true).await.unwrap();
    assert_eq!((copy.contract, copy.is_accepted), (link.contract, false));
    assert_eq!(
        shop.statuses(&shop.promote("DEV", "TST", None).await.unwrap()).await,
        ["Analytics safe"]
    );
}

#[tokio::test]
async fn on_a_consumer_centric_topic_the_producers_sign_off() {
    let shop = Shop::open().await;
    shop.dev.set_level("FORWARD").await;
    shop.published(&order(0)).await;
    assert_eq!(
        shop.app.set_centre(&shop.author, "orders", LinkRole::Consumer).await.code(),
        Code::Forbidden
    );
    shop.app.set_centre(&shop.owner, "orders", LinkRole::Consumer).await.unwrap();
    let link = shop.link("Analytics", "DEV", LinkRole::Producer, schema(&order(0))).await;
    shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
    let request = shop.approved(&breaking_order()).await;
    assert_eq!(shop.missing(&request).await, ["Sign-off from Analytics"]);
    assert_eq!(
        shop.app.set_centre(&shop.owner, "orders", LinkRole::Producer).await.code(),
        Code::InUse
    );
    shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn a_topic_shows_who_reads_each_field() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    shop.member("clerk", "Billing", Role::Member).await;
    let link = shop.link("Billing", "DEV", LinkRole::Consumer, None).await;
    assert_eq!(
        shop.app
            .set_contract(&shop.admin, link.id, Some(&fields("totl")), CONFIRMED)
            .await
            .refusal()
            .field,
        Some("contract")
    );
    let (topic, dev) =
        (shop.app.topic("orders").await.unwrap(), shop.app.environment("DEV").await.unwrap());
    let used = shop.app.field_use(&topic, &dev).await.unwrap();
    let readers: Vec<_> = used
        .fields
        .iter()
        .map(|(field, teams)| format!("{}: {}", field.path, teams.concat()))
        .collect();
    assert_eq!(readers, ["id: ", "total: Analytics"]);
    assert_eq!(used.unknown, ["Billing"]);
}

#[tokio::test]
async fn an_author_cannot_release_their_own_request_and_is_told_when_nobody_can() {
    let shop = shop().await;
    let link = shop.reader_of("Analytics", "total").await;
    let request = shop.submit(&shop.outsider, &order(0)).await.unwrap();
    assert_eq!(
        shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.code(),
        Code::Forbidden
    );
    assert_eq!(shop.app.remove_link(&shop.outsider, link.id, true).await.code(), Code::Forbidden);
    let shortage = async || shop.app.review(request.id).await.unwrap().approval_status.shortage;
    assert_eq!(shortage().await, None, "the lead can override");
    shop.app.remove_member(&shop.admin, "Orders", "owner").await.unwrap();
    assert!(shortage().await.unwrap().starts_with("Everyone who could sign off for Analytics"));
}

#[tokio::test]
async fn a_team_is_told_when_someone_else_removes_its_link() {
    let shop = shop().await;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, Some(fields("total"))).await;
    shop.app.set_centre(&shop.owner, "orders", LinkRole::Consumer).await.unwrap();
    shop.app.remove_link(&shop.admin, link.id, true).await.unwrap();
    for title in ["Your contract no longer counts", "Link changed"] {
        assert_eq!(shop.mailed(title).await, ["analytics", "outsider"]);
    }
}

#[tokio::test]
async fn a_breakage_that_comes_to_light_after_the_approval_takes_a_new_one() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    let request = shop.approved(&order(0)).await;
    shop.app.add_team(&shop.admin, "Billing", "").await.unwrap();
    shop.link("Billing", "DEV", LinkRole::Consumer, Some(fields("total"))).await;
    shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.unwrap();
    assert_eq!(shop.queue(&shop.owner, Queue::Reviews).await, [request.id]);
    let seen = Seen { revision: 1, round: Some(2), acknowledges: true };
    shop.app.approve(&shop.owner, request.id, seen, "").await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn an_override_lapses_when_the_topic_changes_hands() {
    let shop = shop().await;
    shop.reader_of("Analytics", "total").await;
    let request = shop.pending(&order(0)).await;
    shop.say(&shop.owner, &request, SignOffAnswer::Overridden, "Now.").await.unwrap();
    shop.member("clerk", "Billing", Role::Member).await;
    shop.app.assign_topic(&shop.admin, "orders", "Billing").await.unwrap();
    assert_eq!(
        shop.missing(&request).await,
        ["1 approval from Billing", "Sign-off from Analytics"]
    );
}

#[tokio::test]
async fn a_contract_that_the_latest_version_breaks_already_is_kept_and_flagged() {
    let shop = Shop::open().await;
    shop.published(&order(1)).await;
    let fitting = shop.reader_of("Analytics", "f0").await;
    assert_eq!(shop.app.contract_breaches(&fitting).await.unwrap(), []);

    let schema = breaking_order();
    let contract = NewContract::Schema { bytes: schema.as_bytes(), format: None, message: None };
    let link = shop
        .app
        .set_contract(&shop.outsider, fitting.id, Some(&contract), CONFIRMED)
        .await
        .unwrap();
    assert_eq!(shop.app.contract_breaches(&link).await.unwrap()[0].path, "total");
}
