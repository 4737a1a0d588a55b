//! Tagged fields can be found, and need the approval of the team that their tag names.

use countersign_schema::Grade;
use countersign_workflow::catalog::{LinkRole, Policy, Role};
use countersign_workflow::queries::{Queue, TagFilter};
use countersign_workflow::requests::{NewDataContract, NewRequest, SchemaFile, State};
use countersign_workflow::{Actor, Code, Paging};
use futures_util::TryStreamExt;

use crate::support::{Refused, SUBJECT, Shop, file, order, record};

const SSN: &str = r#",{"name":"ssn","type":"string","default":"","confluent:tags":["pii"]}"#;
const PRIVACY: &str = "1 approval from Privacy, for fields tagged PII";

async fn shop() -> (Shop, Actor) {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let officer = shop.member("officer", "Privacy", Role::Member).await;
    shop.app.set_tag_reviewer(&shop.admin, "PII", Some("Privacy"), false).await.unwrap();
    (shop, officer)
}

#[tokio::test]
async fn a_tagged_field_never_publishes_itself() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    let request = shop.pending(&record(SSN)).await;
    let review = shop.app.review(request.id).await.unwrap();
    assert_eq!(
        (request.state, review.approval_status.verdict.grade),
        (State::Pending, Grade::Risky)
    );
    assert!(review.approval_status.verdict.summary.starts_with("It touches data tagged PII."));
    assert_eq!(review.explanation.unwrap().changes[0].tags, ["pii"]);
}

#[tokio::test]
async fn the_named_team_approves_a_field_that_is_added_changed_or_untagged() {
    let (shop, officer) = shop().await;
    let untagged = SSN.replace(r#","confluent:tags":["pii"]"#, "");
    for (fields, number) in [(SSN, 2), (&SSN.replace("string", "bytes"), 3), (&untagged, 4)] {
        let request = shop.approved(&record(fields)).await;
        assert_eq!(shop.missing(&request).await, [PRIVACY], "{fields}");
        assert_eq!(shop.queue(&officer, Queue::Reviews).await, [request.id]);
        let request = shop.work(&shop.approve(&officer, &request).await.unwrap()).await;
        assert_eq!(request.version, Some(number));
    }
    assert!(shop.mailed("Review requested").await.contains(&"officer".to_owned()));

    let unrelated =
        shop.pending(&record(&format!("{untagged}{}", untagged.replace("ssn", "note")))).await;
    assert_eq!(shop.approve(&officer, &unrelated).await.code(), Code::Forbidden);
    shop.see_through(unrelated).await;
}

#[tokio::test]
async fn one_person_in_both_teams_counts_once() {
    let (shop, _) = shop().await;
    shop.app.set_member(&shop.admin, "Privacy", "owner", Role::Member).await.unwrap();
    let owner = shop.app.operator_act_as("owner").await.unwrap();
    let request = shop.approve(&owner, &shop.pending(&record(SSN)).await).await.unwrap();
    assert_eq!(shop.missing(&request).await, [PRIVACY]);
    assert_eq!(shop.approve(&shop.colleague, &request).await.unwrap().state, State::Publishing);
}

#[tokio::test]
async fn neither_an_emergency_nor_metadata_gets_round_the_team() {
    let (shop, _) = shop().await;
    shop.set_policy("PRD", Policy { allows_emergencies: true, ..Policy::default() }).await;
    let (tagged, plain) = (record(SSN), order(1));
    let emergency = NewRequest {
        subject: SUBJECT,
        environment: "PRD",
        schema: file(&tagged),
        emergency: Some("An outage."),
        ..NewRequest::default()
    };
    let data_contract = NewDataContract::Text(r#"{"metadata":{"tags":{"**.f0":["PII"]}}}"#);
    let schema = SchemaFile { data_contract, ..file(&plain) };
    for new in [emergency, NewRequest { environment: "DEV", schema, emergency: None, ..emergency }]
    {
        let request = shop.app.submit(&shop.author, &new).await.unwrap();
        shop.approve(&shop.owner, &request).await.unwrap();
        assert_eq!(shop.missing(&request).await, [PRIVACY]);
    }
}

#[tokio::test]
async fn a_tag_is_found_by_search_and_listed_with_owners_and_consumers() {
    let (shop, _) = shop().await;
    shop.link("Analytics", "TST", LinkRole::Consumer, None).await;
    for (name, registry) in [("DEV", &shop.dev), ("TST", &shop.tst)] {
        registry.register(SUBJECT, &record(SSN)).await;
        shop.sync(name).await;
    }
    let found = shop.app.search("Pii", 5).await.unwrap().tagged;
    assert_eq!(Vec::from_iter(found.iter().map(|it| (&*it.name, &*it.place))), [("ssn", SUBJECT)]);
    let tags = shop.app.tags().await.unwrap().tags;
    assert_eq!(
        (&*tags[0].tag, tags[0].team.as_deref(), tags[0].subjects),
        ("PII", Some("Privacy"), 1)
    );

    let first = shop.app.tagged_fields(&TagFilter::default(), &Paging::first(1)).await.unwrap();
    let rest = Paging { cursor: first.next, limit: None };
    let second = shop.app.tagged_fields(&TagFilter::default(), &rest).await.unwrap();
    assert_eq!((&*first.items[0].environment, &*second.items[0].environment), ("DEV", "TST"));
    let file = shop.app.export_tagged_fields(TagFilter::default()).await.unwrap();
    assert_eq!(
        String::from_utf8(file.try_concat().await.unwrap()).unwrap(),
        "\u{feff}tag,environment,topic,subject,field,owners,consumers\r\n\
         PII,DEV,orders,orders-value,ssn,Orders,\r\n\
         PII,TST,orders,orders-value,ssn,Orders,Analytics\r\n"
    );
}

#[tokio::test]
async fn a_request_that_was_open_at_the_upgrade_has_its_tags_in_its_verdict() {
    let shop = Shop::open().await;
    let request = shop.pending(&record(SSN)).await;
    let as_the_migrations_leave_it =
        "UPDATE requests SET findings_json = '{}', verdict_grade = NULL;
        INSERT INTO outbox (id, kind, target_id, attempts, run_at, created_at)
        SELECT -id, 'verdict', id, 0, updated_at, updated_at FROM requests";
    shop.installation.execute(as_the_migrations_leave_it).await;
    shop.app.run_due_jobs().await.unwrap();
    let verdict = shop.app.review(request.id).await.unwrap().approval_status.verdict;
    assert!(verdict.summary.starts_with("It touches data tagged PII."), "{verdict:?}");
}
