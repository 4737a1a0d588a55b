//! The matrix, several promotions at once, and a version's chain.

use countersign_workflow::Paging;
use countersign_workflow::automation::Pick;
use countersign_workflow::automation::promotions::Outcome;
use countersign_workflow::catalog::{Intent, Policy, Role};
use countersign_workflow::manage::{NewSharedSubject, NewToken};
use countersign_workflow::mirror::WantedReference;
use countersign_workflow::queries::lineage::Onward;
use countersign_workflow::queries::matrix::CellState;
use countersign_workflow::queries::{MatrixFilter, RequestFilter, StateFilter};
use countersign_workflow::requests::{NewRequest, Request, SchemaFile};
use secrecy::ExposeSecret;

use crate::support::{SUBJECT, Shop, file, order, record};

async fn states(shop: &Shop) -> String {
    let matrix = shop.app.matrix(&MatrixFilter::default(), &Paging::default()).await.unwrap();
    matrix.items[0].cells.iter().map(|cell| cell.state.to_string()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn the_matrix_matches_on_content_whatever_the_numbers() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.published(&order(1)).await;
    assert_eq!(states(&shop).await, "ahead missing missing");
    let request = shop.promote("DEV", "TST", None).await.unwrap();
    assert_eq!(states(&shop).await, "ahead waiting missing");
    assert_eq!(shop.see_through(request).await.version, Some(1));
    shop.see_through(shop.promote("TST", "PRD", None).await.unwrap()).await;
    assert_eq!(states(&shop).await, "in_step in_step in_step");
    shop.published(&order(2)).await;
    shop.prd.register(SUBJECT, &order(3)).await;
    shop.sync("PRD").await;
    assert_eq!(states(&shop).await, "ahead behind drifted");

    let count = async |team: &str, state| {
        let filter = MatrixFilter { team: team.to_owned(), state, ..MatrixFilter::default() };
        shop.app.matrix(&filter, &Paging::default()).await.unwrap().items.len()
    };
    assert_eq!(
        [
            count("orders", Some(CellState::Behind)).await,
            count("Analytics", None).await,
            count("", Some(CellState::Waiting)).await
        ],
        [1, 0, 0]
    );
}

#[tokio::test]
async fn an_older_version_promoted_over_a_newer_one_is_not_in_step() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.published(&order(1)).await;
    for version in [2, 1] {
        shop.see_through(shop.promote("DEV", "TST", Some(version)).await.unwrap()).await;
    }
    assert_eq!(states(&shop).await, "ahead behind missing");
}

/// In DEV, `orders` refers to `price`, which refers to `money`.
async fn shop_with_references() -> Shop {
    let shop = Shop::open().await;
    let price = r#"{"type":"record","name":"Price","fields":[{"name":"sum","type":"Money"}]}"#;
    let order = record(r#",{"name":"price","type":"Price"}"#);
    let money = r#"{"type":"fixed","name":"Money","size":8}"#;
    for (subject, schema, refers_to) in
        [("money", money, None), ("price", price, Some("money")), (SUBJECT, &order, Some("price"))]
    {
        if subject != SUBJECT {
            shop.app
                .add_shared_subject(
                    &shop.owner,
                    &NewSharedSubject { name: subject, team: "Orders", description: "" },
                )
                .await
                .unwrap();
        }
        let wanted = Vec::from_iter(refers_to.map(|name| WantedReference {
            subject: name.into(),
            version: None,
            name: None,
        }));
        let schema = SchemaFile { references: Some(&wanted), ..file(schema) };
        let new = NewRequest { subject, environment: "DEV", schema, ..NewRequest::default() };
        shop.see_through(shop.app.submit(&shop.author, &new).await.unwrap()).await;
    }
    shop
}

async fn promote(shop: &Shop, subjects: &[&str]) -> Vec<Outcome> {
    let picks = subjects.iter().map(|&subject| Pick {
        subject: subject.into(),
        to: "TST".into(),
        version: Some(1),
    });
    let outcomes =
        shop.app.promote_several(&shop.author, picks.collect(), "Release 12").await.unwrap();
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

async fn open(shop: &Shop) -> Vec<Request> {
    let filter = RequestFilter { state: StateFilter::Open, ..RequestFilter::default() };
    shop.app.requests(&filter, &Paging::default()).await.unwrap().items
}

#[tokio::test]
async fn references_are_promoted_first_and_the_rest_follows_by_itself() {
    let shop = shop_with_references().await;
    let outcomes = promote(&shop, &[SUBJECT, "nothing", "money"]).await;
    assert!(
        matches!(outcomes[..], [Outcome::Refused(_), Outcome::Filed(_), Outcome::Queued(_)]),
        "{outcomes:?}"
    );
    for subject in ["money", "price", SUBJECT] {
        let [request] = &open(&shop).await[..] else { panic!("one at a time") };
        assert_eq!(
            (request.subject.name.as_str(), request.requester.as_str()),
            (subject, "author")
        );
        shop.see_through(request.clone()).await;
        shop.app.run_due_jobs().await.unwrap();
    }
    assert_eq!(
        (shop.tst.texts(SUBJECT).await.len(), shop.mails("Promotion not filed").await.len()),
        (1, 0)
    );
}

#[tokio::test]
async fn a_declined_reference_drops_what_was_queued_and_says_so() {
    let shop = shop_with_references().await;
    promote(&shop, &[SUBJECT]).await;
    shop.app.decline(&shop.owner, open(&shop).await[0].id, "Not yet.", None).await.unwrap();
    shop.app.run_due_jobs().await.unwrap();
    assert!(open(&shop).await.is_empty());
    assert_eq!(shop.mailed("Promotion not filed").await, ["author"]);
}

#[tokio::test]
async fn a_version_s_chain_says_who_agreed_where_it_came_from_and_where_it_went() {
    let shop = Shop::open().await;
    let first = shop.pending(&order(0)).await;
    shop.see_through(shop.revise(&shop.author, &first, &order(1)).await.unwrap()).await;
    shop.see_through(shop.promote("DEV", "TST", None).await.unwrap()).await;
    let onward = shop.promote("TST", "PRD", None).await.unwrap();
    let subject = shop.app.subject(SUBJECT).await.unwrap();
    let id = shop.app.version(&subject, "TST", 1).await.unwrap().id;
    shop.tst.wipe(SUBJECT).await;
    shop.sync("TST").await;

    let chain = shop.app.chain(&shop.app.version_by_id(id).await.unwrap()).await.unwrap();
    let steps = chain.steps.iter().map(|step| {
        let request = step.request.as_ref().unwrap();
        format!(
            "{} {} r{} {}",
            step.version.environment, request.requester, request.revision, step.decisions[0].user
        )
    });
    assert_eq!(steps.collect::<Vec<_>>(), ["DEV author r2 owner", "TST author r1 owner"]);
    assert!(matches!(&chain.onwards[..], [Onward::Requested(request)] if request.id == onward.id));
}

#[tokio::test]
async fn two_versions_of_one_reference_go_over_oldest_first() {
    let shop = shop_with_references().await;
    let newer = r#"{"type":"fixed","name":"Money","size":8,"doc":"In cents."}"#;
    shop.see_through(shop.submit_to(&shop.author, "money", "DEV", newer).await.unwrap()).await;
    let picks = ["money", "price"].map(|subject| Pick {
        subject: subject.into(),
        to: "TST".into(),
        version: None,
    });
    shop.app.promote_several(&shop.author, picks.into(), "").await.unwrap();
    while let Some(request) = open(&shop).await.pop() {
        shop.see_through(request).await;
        shop.app.run_due_jobs().await.unwrap();
    }
    let money = shop.tst.texts("money").await;
    assert!(money.len() == 2 && money[1].contains("In cents."), "{money:?}");
    assert_eq!(shop.tst.texts("price").await.len(), 1);
}

#[tokio::test]
async fn another_teams_token_queues_no_promotion_that_would_need_no_approval() {
    let shop = shop_with_references().await;
    shop.set_policy("TST", Policy { approvals: 0, ..Policy::default() }).await;
    shop.app.set_member(&shop.admin, "Analytics", "owner", Role::Lead).await.unwrap();
    let new = NewToken { name: "CI", is_read_only: false, days: 1, teams: &["Analytics"] };
    let (_, secret) = shop.app.create_token(&shop.admin, new).await.unwrap();
    let token = shop.app.actor_of_api_token(secret.expose_secret(), Intent::Propose).await.unwrap();
    let author = shop.app.author(&token, Some("owner")).await.unwrap();

    let pick = Pick { subject: SUBJECT.into(), to: "TST".into(), version: Some(1) };
    let (_, outcome) = shop.app.promote_several(&author, vec![pick], "").await.unwrap().remove(0);
    assert!(
        matches!(&outcome, Outcome::Refused(why) if why.message.contains("Promote that first")),
        "{outcome:?}"
    );
}
