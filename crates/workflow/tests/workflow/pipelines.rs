//! Tokens, and a pipeline that checks and submits with one.

use countersign_workflow::catalog::{Intent, Policy, Role};
use countersign_workflow::impact::Status;
use countersign_workflow::manage::NewToken;
use countersign_workflow::requests::{NewRequest, State, Submission};
use countersign_workflow::{Actor, Code, Result};
use secrecy::ExposeSecret;

use crate::support::{CONFIRMED, Refused, SUBJECT, Shop, breaking_order, fields, file, order};

const PERSONAL: NewToken<'_> =
    NewToken { name: "Laptop", is_read_only: false, days: 1, teams: &[] };
const SERVICE: NewToken<'_> = NewToken { name: "CI", teams: &["Orders"], ..PERSONAL };

async fn secret(shop: &Shop, actor: &Actor, new: NewToken<'_>) -> String {
    shop.app.create_token(actor, new).await.unwrap().1.expose_secret().to_owned()
}

async fn submit(shop: &Shop, actor: &Actor, schema: &str) -> Result<Submission> {
    let commit_url = Some("https://git.example/c/1");
    let new = NewRequest {
        subject: SUBJECT,
        environment: "DEV",
        schema: file(schema),
        commit_url,
        ..NewRequest::default()
    };
    shop.app.submit_or_revise(actor, &new).await
}

#[tokio::test]
async fn a_token_is_stored_hashed_does_only_what_it_may_and_ends() {
    let shop = Shop::open().await;
    let (app, reader) =
        (&shop.app, secret(&shop, &shop.author, NewToken { is_read_only: true, ..PERSONAL }).await);
    let stored = shop
        .installation
        .texts("SELECT token_hash FROM api_tokens UNION ALL SELECT detail FROM audit")
        .await;
    assert!(!stored.concat().contains(&reader));
    assert_eq!(app.actor_of_api_token(&reader, Intent::Propose).await.code(), Code::Forbidden);
    let own = app.actor_of_api_token(&reader, Intent::Read).await.unwrap();
    let (child, _) = app.create_token(&own, NewToken { days: 366, ..PERSONAL }).await.unwrap();
    let token = own.token.unwrap();
    assert_eq!(child.expires_at, token.expires_at);

    assert_eq!(app.revoke_token(&shop.owner, token.id).await.code(), Code::Forbidden);
    app.revoke_token(&shop.author, token.id).await.unwrap();
    assert_eq!(app.actor_of_api_token(&reader, Intent::Read).await.code(), Code::Unauthenticated);
    assert!(app.tokens(&shop.author, None).await.unwrap().is_empty(), "its child ends with it");
    let old = shop.hours_ago(25, secret(&shop, &shop.author, PERSONAL)).await;
    assert!(app.actor_of_api_token(&old, Intent::Read).await.refusal().message.contains("expired"));
}

#[tokio::test]
async fn rule_2_a_service_token_names_an_author_who_then_cannot_approve() {
    let shop = Shop::open().await;
    assert_eq!(shop.app.create_token(&shop.author, SERVICE).await.code(), Code::Forbidden);
    let (app, token) = (&shop.app, secret(&shop, &shop.owner, SERVICE).await);
    assert_eq!(app.actor_of_api_token(&token, Intent::Write).await.code(), Code::Forbidden);
    let service = app.actor_of_api_token(&token, Intent::Propose).await.unwrap();
    assert_eq!(app.author(&service, None).await.unwrap().name, "owner");
    assert_eq!(app.author(&service, Some("outsider")).await.refusal().field, Some("author"));
    assert_eq!(app.author(&shop.author, Some("owner")).await.refusal().field, Some("author"));

    let author = app.author(&service, Some("Colleague@shop.example")).await.unwrap();
    let Submission::Filed(request) = submit(&shop, &author, &order(0)).await.unwrap() else {
        panic!("it is new")
    };
    assert_eq!(shop.approve(&shop.colleague, &request).await.code(), Code::Forbidden);
    assert_eq!(app.counts(&shop.colleague).await.unwrap().unread, 1);
    let revision = app.revision(request.id, 1).await.unwrap();
    assert_eq!(
        (revision.service_team.as_deref(), revision.commit_url.as_deref()),
        (Some("Orders"), Some("https://git.example/c/1"))
    );
    let next = app.author(&service, Some("author")).await.unwrap();
    assert!(matches!(submit(&shop, &next, &order(1)).await, Ok(Submission::Revised(_))));
    assert_eq!(
        app.tokens(&shop.author, Some(&app.team("Orders").await.unwrap())).await.unwrap()[0]
            .creator,
        "owner"
    );
}

#[tokio::test]
async fn only_the_owners_service_token_publishes_without_approval() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    shop.app.set_member(&shop.admin, "Analytics", "owner", Role::Lead).await.unwrap();
    let send = async |teams: &[&str], schema: String| {
        let token = secret(&shop, &shop.admin, NewToken { teams, ..SERVICE }).await;
        let service = shop.app.actor_of_api_token(&token, Intent::Propose).await.unwrap();
        let author = shop.app.author(&service, Some("owner")).await.unwrap();
        shop.work(&shop.submit(&author, &schema).await.unwrap()).await
    };
    assert_eq!(send(&["Orders"], order(0)).await.state, State::Published);
    assert_eq!(send(&["Analytics", "Orders"], order(1)).await.state, State::Published);
    let foreign = send(&["Analytics"], order(2)).await;
    assert_eq!(shop.missing(&foreign).await, ["1 approval from Orders"]);
}

#[tokio::test]
async fn a_superadmin_s_service_token_has_none_of_their_rights() {
    let shop = Shop::open().await;
    let service = shop
        .app
        .actor_of_api_token(&secret(&shop, &shop.admin, SERVICE).await, Intent::Read)
        .await
        .unwrap();
    assert!(service.must_be_admin_or_auditor().is_err() && service.teams.is_empty());
}

#[tokio::test]
async fn submitting_again_changes_only_what_has_changed_and_nobody_else_s_request() {
    let shop = Shop::open().await;
    let first = order(0);
    let (one, two) =
        tokio::join!(submit(&shop, &shop.author, &first), submit(&shop, &shop.author, &first));
    assert!(matches!(
        (one.unwrap(), two.unwrap()),
        (Submission::Filed(_), Submission::Unchanged(_))
            | (Submission::Unchanged(_), Submission::Filed(_))
    ));
    assert_eq!(submit(&shop, &shop.colleague, &order(1)).await.code(), Code::RequestAlreadyOpen);
    let Submission::Revised(request) = submit(&shop, &shop.author, &order(1)).await.unwrap() else {
        panic!("it differs")
    };
    shop.see_through(request).await;
    assert!(matches!(
        submit(&shop, &shop.author, &order(1)).await,
        Ok(Submission::Published { version: 1, latest: 1 })
    ));
    shop.published(&order(2)).await;
    let reverted = submit(&shop, &shop.author, &order(1)).await;
    assert!(matches!(reverted, Ok(Submission::Published { version: 1, latest: 2 })));

    let script = NewRequest {
        subject: SUBJECT,
        environment: "DEV",
        schema: file(&first),
        commit_url: Some("javascript:alert(1)"),
        ..NewRequest::default()
    };
    assert_eq!(shop.app.submit(&shop.author, &script).await.refusal().field, Some("commit_url"));
}

#[tokio::test]
async fn a_check_gives_the_verdict_and_the_impact_even_for_what_would_be_refused() {
    let shop = Shop::open().await;
    shop.published(&order(1)).await;
    shop.reader_of("Analytics", "f0").await;
    let refused = shop.app.check_schema(SUBJECT, "DEV", file(&breaking_order())).await.unwrap();
    assert_eq!(
        (refused.objections.len(), refused.base, refused.impact[0].status),
        (1, Some(1), Status::Breaks)
    );
    assert_eq!(
        shop.app.check_schema(SUBJECT, "DEV", file(&order(1))).await.unwrap().held_as,
        Some(1)
    );
    assert!(
        shop.app.check_schema(SUBJECT, "PRD", file(&order(1))).await.unwrap().objections.is_empty()
    );
}

#[tokio::test]
async fn a_service_token_ends_when_its_creator_leaves_the_team() {
    let shop = Shop::open().await;
    let token = secret(&shop, &shop.owner, SERVICE).await;
    shop.app.remove_member(&shop.admin, "Orders", "owner").await.unwrap();
    assert_eq!(
        shop.app.actor_of_api_token(&token, Intent::Read).await.code(),
        Code::Unauthenticated
    );
}

#[tokio::test]
async fn rule_2_a_service_token_does_not_release_a_request_by_a_member_of_its_team() {
    let shop = Shop::open().await;
    shop.published(&order(1)).await;
    let link = shop.reader_of("Analytics", "f0").await;
    let lead = shop.member("lead", "Analytics", Role::Lead).await;
    let token = secret(&shop, &lead, NewToken { teams: &["Analytics"], ..SERVICE }).await;
    let service = shop.app.actor_of_api_token(&token, Intent::Propose).await.unwrap();
    shop.submit(&shop.outsider, &order(0)).await.unwrap();

    let contract = fields("id");
    assert_eq!(
        shop.app.set_contract(&service, link.id, Some(&contract), CONFIRMED).await.code(),
        Code::Forbidden
    );
    shop.app.set_contract(&lead, link.id, Some(&contract), CONFIRMED).await.unwrap();
}
