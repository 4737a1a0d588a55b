//! A company's rules hold what a request adds or changes, and leave old schemas alone.

use countersign_schema::{Grade, Level};
use countersign_workflow::catalog::Enforcement::{self, Advice, Off, Required};
use countersign_workflow::catalog::{NamespaceMode, Policy, Rule, RuleKind};
use countersign_workflow::queries::{Queue, ReportFilter};
use countersign_workflow::requests::{NewSubjectOperation, Request, Seen, State};
use countersign_workflow::{Actor, Code, Paging, Result};

use crate::support::{Refused, SUBJECT, Shop, breaking_order, file, order, record};

const BAD: &str = ",\n{\"name\":\"Customer_EMAIL\",\"type\":\"string\",\"default\":\"\"}";

async fn set(
    shop: &Shop,
    namespace: Option<&str>,
    kind: RuleKind,
    value: &str,
    enforcement: Enforcement,
) -> Result<()> {
    let rule = Rule {
        namespace: namespace.map(str::to_owned),
        kind,
        value: value.to_owned(),
        enforcement,
    };
    shop.app.set_rule(&shop.admin, &rule, false).await
}

async fn require(shop: &Shop, kind: RuleKind, value: &str) {
    set(shop, None, kind, value, Required).await.unwrap();
}

async fn broken(shop: &Shop, subject: &str, schema: &str) -> Vec<(RuleKind, Enforcement)> {
    let checked = shop.app.check_schema(subject, "DEV", file(schema)).await.unwrap();
    checked.findings.violations.iter().map(|each| (each.rule, each.enforcement)).collect()
}

async fn waive(shop: &Shop, actor: &Actor, request: &Request, reason: &str) -> Result<Request> {
    let seen = Seen { revision: request.revision, round: Some(request.round), acknowledges: false };
    shop.app.waive(actor, request.id, seen, RuleKind::FieldName, reason).await
}

#[tokio::test]
async fn only_what_is_new_is_judged_and_each_finding_has_its_line() {
    let shop = Shop::open().await;
    let old = r#",{"name":"Old_NAME","type":"int","default":0}"#;
    shop.published(&record(old)).await;
    require(&shop, RuleKind::FieldName, "[a-z_]+").await;
    require(&shop, RuleKind::TypeName, "[A-Z][a-z]+Event").await;
    set(&shop, None, RuleKind::FieldDoc, "", Advice).await.unwrap();

    let checked =
        shop.app.check_schema(SUBJECT, "DEV", file(&record(&format!("{old}{BAD}")))).await.unwrap();
    let found =
        Vec::from_iter(checked.findings.violations.iter().map(|it| (it.line, &*it.message)));
    assert_eq!(
        found,
        [
            (Some(2), "The field name `Customer_EMAIL` does not match `[a-z_]+`."),
            (Some(2), "`Customer_EMAIL` has no doc. Say what its value means."),
            (
                Some(2),
                "`Customer_EMAIL` looks like personal data, and has no tag. If it is, tag it."
            ),
        ]
    );
    assert_eq!(checked.verdict().grade, Grade::Breaking);
    assert!(checked.verdict().summary.starts_with("It breaks a house rule. 1 safe change."));

    // The old version is promoted as it is, though all of it is new in TST.
    shop.see_through(shop.promote("DEV", "TST", None).await.unwrap()).await;
}

#[tokio::test]
async fn a_reviewer_who_is_no_author_waives_a_rule_for_one_round() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    require(&shop, RuleKind::FieldName, "[a-z_]+").await;
    let request = shop.pending(&record(BAD)).await;
    assert_eq!(shop.missing(&request).await, ["1 approval from Orders", "House rule: Field names"]);
    assert_eq!(shop.queue(&shop.owner, Queue::Reviews).await, [request.id]);
    assert_eq!(shop.approve(&shop.owner, &request).await.code(), Code::AgainstPolicy);
    for other in [&shop.author, &shop.outsider, &shop.admin] {
        assert_eq!(waive(&shop, other, &request, "Fine.").await.code(), Code::Forbidden);
    }
    assert_eq!(waive(&shop, &shop.owner, &request, "").await.code(), Code::Invalid);

    shop.set_policy("DEV", Policy::default()).await;
    waive(&shop, &shop.owner, &request, "The vendor's name.").await.unwrap();
    assert_eq!(shop.missing(&request).await, ["1 approval from Orders"]);
    let revised =
        shop.revise(&shop.author, &request, &record(&BAD.replace("EMAIL", "ID"))).await.unwrap();
    assert_eq!(shop.missing(&revised).await.len(), 2);
    assert_eq!(waive(&shop, &shop.owner, &request, "Again.").await.code(), Code::StaleRevision);
    waive(&shop, &shop.colleague, &revised, "=The vendor's name.").await.unwrap();
    shop.see_through(revised).await;

    let report = shop
        .app
        .published_changes(&shop.auditor, &ReportFilter::default(), &Paging::default())
        .await;
    let row = &report.unwrap().items[0];
    assert_eq!(
        (&row.authors[..], &row.approvers[..]),
        (&["author".to_owned()][..], &["owner for Orders".to_owned()][..])
    );
    assert_eq!(row.overrides, ["colleague waived the rule “Field names”: =The vendor's name."]);
}

#[tokio::test]
async fn a_new_rule_holds_open_requests_and_removing_it_must_be_confirmed() {
    let shop = Shop::open().await;
    let approved = shop.approved(&record(BAD)).await;
    require(&shop, RuleKind::FieldName, "[a-z_]+").await;
    assert_eq!(shop.work(&approved).await.state, State::Pending);

    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    let remove =
        async |confirm| shop.app.remove_rule(&shop.admin, None, RuleKind::FieldName, confirm).await;
    assert_eq!(remove(false).await.code(), Code::ConfirmationRequired);
    remove(true).await.unwrap();
    assert_eq!(shop.work(&approved).await.state, State::Published);
}

#[tokio::test]
async fn the_narrowest_rule_of_each_kind_counts() {
    let shop = Shop::open().await;
    shop.add_topic("Whatever_NAME.old", "Orders").await.unwrap();
    require(&shop, RuleKind::TopicName, "[a-z.]+").await;
    require(&shop, RuleKind::Formats, "Protobuf; JSON Schema").await;
    assert_eq!(shop.add_topic("Whatever_NAME.tmp", "Orders").await.code(), Code::AgainstPolicy);
    assert_eq!(
        broken(&shop, "Whatever_NAME.old-value", &order(0)).await,
        [(RuleKind::TopicName, Required), (RuleKind::Formats, Required)]
    );
    shop.namespace("What", "Orders", NamespaceMode::Reviewed).await;
    set(&shop, Some("What"), RuleKind::TopicName, "[a-z.]+", Advice).await.unwrap();
    set(&shop, Some("What"), RuleKind::Formats, "", Off).await.unwrap();
    shop.add_topic("Whatever_NAME.tmp", "Orders").await.unwrap();
    assert_eq!(
        broken(&shop, "Whatever_NAME.tmp-value", &order(0)).await,
        [(RuleKind::TopicName, Advice)]
    );
    assert_eq!(broken(&shop, SUBJECT, &order(0)).await, [(RuleKind::Formats, Required)]);
}

#[tokio::test]
async fn the_least_level_holds_whatever_the_registry_would_take() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    require(&shop, RuleKind::LeastLevel, "backward").await;
    let weaker = NewSubjectOperation { subject: SUBJECT, environment: "DEV", reason: "A rewrite." };
    let request = shop.app.request_level(&shop.author, &weaker, Some(Level::None)).await.unwrap();
    assert!(
        shop.missing(&request).await.contains(&"House rule: Least compatibility level".to_owned())
    );

    shop.dev.set_level("NONE").await;
    assert_eq!(broken(&shop, SUBJECT, &order(1)).await, []);
    assert_eq!(broken(&shop, SUBJECT, &breaking_order()).await, [(RuleKind::LeastLevel, Required)]);
    assert_eq!(broken(&shop, "orders-key", &order(0)).await, [(RuleKind::LeastLevel, Advice)]);
}

#[tokio::test]
async fn a_rule_that_could_not_work_is_refused_with_the_cause() {
    let shop = Shop::open().await;
    for (kind, value, cause) in [
        (RuleKind::FieldName, "a)|(b", "unopened group"),
        (RuleKind::FieldName, "(a{1000}){1000}", "size limit"),
        (RuleKind::TypeName, "", "Enter a regular expression"),
        (RuleKind::Formats, "avro, xml", "`xml` is not supported"),
        (RuleKind::LeastLevel, "strict", "Use one of NONE"),
        (RuleKind::FieldDoc, "yes", "takes no value"),
    ] {
        let refusal = set(&shop, None, kind, value, Required).await.refusal();
        assert!(refusal.field == Some("value") && refusal.message.contains(cause), "{refusal:?}");
    }
    assert_eq!(
        set(&shop, Some("none."), RuleKind::FieldDoc, "", Advice).await.refusal().field,
        Some("namespace")
    );
    assert_eq!(shop.app.rules().await.unwrap(), []);
}

#[tokio::test]
async fn the_editor_does_not_call_optional_what_a_rule_requires() {
    let (shop, text) = (Shop::open().await, order(0));
    let subject = shop.app.subject(SUBJECT).await.unwrap();
    let dev = shop.app.environment("DEV").await.unwrap();
    let analysis = async || shop.app.analysis(&subject, &dev, file(&text)).await.unwrap();
    assert_eq!(analysis().await.advice.len(), 1);
    require(&shop, RuleKind::FieldDoc, "").await;
    assert_eq!(analysis().await.advice, []);
    assert_eq!(analysis().await.verdict().summary, "It breaks a house rule.");
}
