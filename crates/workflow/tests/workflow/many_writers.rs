//! Edits that concern many requests or large schemas, and writers that work side by side.

use std::collections::BTreeSet;

use countersign_workflow::Code;
use countersign_workflow::catalog::{Enforcement, LinkRole, Policy, Rule, RuleKind};
use countersign_workflow::manage::{NewLink, Scope};
use countersign_workflow::queries::{AuditFilter, Queue};
use countersign_workflow::requests::{EventKind, Request, SignOffAnswer, State};
use futures_util::future::join_all;

use crate::support::{CONFIRMED, Refused, Shop, breaking_order, fields, order, record, schema};

/// More than one transaction reassesses.
const MANY: usize = 23;

async fn many_pending(shop: &Shop) -> Vec<Request> {
    let file = async |number| {
        shop.add_topic(&format!("t{number}"), "Orders").await.unwrap();
        shop.submit_to(&shop.author, &format!("t{number}-value"), "DEV", &order(0)).await.unwrap()
    };
    let mut all = join_all((0..MANY).map(file)).await;
    all.sort_by_key(|each| each.id);
    all
}

#[tokio::test]
async fn a_weaker_policy_is_confirmed_and_then_reaches_every_request_in_the_editors_name() {
    let shop = Shop::open().await;
    let requests = many_pending(&shop).await;
    let none = Policy { approvals: 0, ..Policy::default() };
    let refusal = shop.app.set_policy(&shop.admin, "DEV", &none, false).await.refusal();
    assert_eq!(refusal.code, Code::ConfirmationRequired);
    assert!(refusal.reasons.last().unwrap().contains("may release more"), "{:?}", refusal.reasons);

    shop.set_policy("DEV", none).await;
    shop.app.run_due_jobs().await.unwrap();
    for request in requests {
        let review = shop.app.review(request.id).await.unwrap();
        let released = review.events.iter().filter(|event| event.kind == EventKind::Released);
        assert_eq!(Vec::from_iter(released.map(|event| event.user.as_deref())), [Some("admin")]);
        assert_eq!(review.request.state, State::Published);
    }
    assert_eq!(shop.installation.texts("SELECT depth FROM reassessments").await, [""; 0]);
}

#[tokio::test]
async fn a_request_that_is_approved_before_a_new_rule_reaches_it_is_not_published() {
    let shop = Shop::open().await;
    let last = many_pending(&shop).await.pop().unwrap();
    let (kind, enforcement) = (RuleKind::FieldDoc, Enforcement::Required);
    let rule = Rule { namespace: None, kind, value: String::new(), enforcement };
    shop.app.set_rule(&shop.admin, &rule, false).await.unwrap();
    // As if the job were still far behind.
    shop.installation
        .execute("UPDATE outbox SET run_at = run_at + 3600000 WHERE kind = 'reassess'")
        .await;

    assert_eq!(shop.approve(&shop.owner, &last).await.unwrap().state, State::Publishing);
    assert_eq!(shop.work(&last).await.state, State::Pending);
    assert!(shop.missing(&last).await.iter().any(|what| what.starts_with("House rule")));
    assert_eq!(shop.dev.texts(&last.subject.name).await, [""; 0]);
}

#[tokio::test]
async fn a_breach_that_the_job_finds_after_the_approval_must_still_be_acknowledged() {
    let shop = Shop::open().await;
    let last = many_pending(&shop).await.pop().unwrap();
    let (scope, role, text) = (Scope::Prefix("t"), LinkRole::Consumer, breaking_order());
    let link =
        NewLink { scope, environment: "DEV", team: "Analytics", role, contract: schema(&text) };
    shop.app.add_link(&shop.outsider, &link).await.unwrap();
    assert_eq!(shop.approve(&shop.owner, &last).await.unwrap().state, State::Publishing);
    let postpone = |by| format!("UPDATE outbox SET run_at = run_at + {by} WHERE kind = 'publish'");
    shop.installation.execute(&postpone(3_600_000)).await;
    shop.app.run_due_jobs().await.unwrap();
    shop.installation.execute(&postpone(-3_600_000)).await;

    let reason = shop.work(&last).await.state_reason.unwrap();
    assert_eq!(reason, "It breaks Analytics, which its approvers have not acknowledged.");
    assert_eq!(shop.dev.texts(&last.subject.name).await, [""; 0]);
}

#[tokio::test]
async fn among_many_requests_an_author_still_cannot_release_their_own_by_editing_a_contract() {
    let shop = Shop::open().await;
    many_pending(&shop).await;
    shop.add_topic("totals", "Orders").await.unwrap();
    let submit =
        async |actor, text: &str| shop.submit_to(actor, "totals-value", "DEV", text).await.unwrap();
    let full = breaking_order();
    shop.see_through(submit(&shop.author, &full).await).await;
    let (scope, role) = (Scope::Prefix("t"), LinkRole::Consumer);
    let link =
        NewLink { scope, environment: "DEV", team: "Analytics", role, contract: schema(&full) };
    let link = shop.app.add_link(&shop.outsider, &link).await.unwrap();
    shop.app.accept_link(&shop.owner, link.id, Some("totals")).await.unwrap();
    let own = submit(&shop.outsider, &order(0)).await;

    assert_eq!(
        shop.app.set_contract(&shop.outsider, link.id, None, CONFIRMED).await.code(),
        Code::Forbidden
    );
    assert_eq!(shop.missing(&own).await, ["1 approval from Orders", "Sign-off from Analytics"]);
}

#[tokio::test]
async fn large_schemas_are_judged_like_small_ones_and_each_step_is_recorded_once() {
    let shop = Shop::open().await;
    let padding =
        format!(r#",{{"name":"pad","type":"int","default":0,"doc":"{}"}}"#, "x".repeat(100_000));
    let (with, without) =
        (record(&format!(r#"{padding},{{"name":"total","type":"long"}}"#)), record(&padding));
    shop.published(&with).await;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, schema(&with)).await;
    shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();

    let request = shop.approved(&without).await;
    assert_eq!(shop.missing(&request).await, ["Sign-off from Analytics"]);
    assert_eq!(shop.mailed("Sign-off needed").await, ["analytics", "outsider"]);
    let narrow = fields("id");
    let unconfirmed =
        shop.app.set_contract(&shop.outsider, link.id, Some(&narrow), Default::default()).await;
    assert_eq!(unconfirmed.code(), Code::ConfirmationRequired);
    shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.unwrap();
    assert_eq!(shop.work(&request).await.version, Some(2));

    let events = shop.app.review(request.id).await.unwrap().events;
    let expected =
        [EventKind::Submitted, EventKind::Approved, EventKind::SignedOff, EventKind::Published];
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.kind)), expected);
}

#[tokio::test]
async fn decisions_on_many_subjects_at_once_are_each_recorded_once() {
    let shop = Shop::open().await;
    let requests = many_pending(&shop).await;
    let approvals = requests
        .iter()
        .flat_map(|each| [&shop.owner, &shop.colleague].map(|by| shop.approve(by, each)));
    let (outcomes, ()) =
        tokio::join!(join_all(approvals), shop.set_policy("TST", Policy::default()));
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), MANY);
    shop.app.run_due_jobs().await.unwrap();

    let log = shop
        .audit(AuditFilter { search: "request.published".into(), ..AuditFilter::default() })
        .await;
    assert_eq!(
        (log.len(), BTreeSet::from_iter(log.iter().map(|it| it.entry.request_id)).len()),
        (MANY, MANY)
    );
    assert_eq!(shop.queue(&shop.colleague, Queue::Reviews).await, []);
}
