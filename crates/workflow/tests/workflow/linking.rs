//! Declining and listing links, and what a sign-off settles.

use countersign_workflow::catalog::LinkRole;
use countersign_workflow::manage::{NewContract, NewLink, Scope};
use countersign_workflow::requests::SignOffAnswer;
use countersign_workflow::{Code, Paging};

use crate::support::{CONFIRMED, Refused, Shop, breaking_order, fields, order, record};

#[tokio::test]
async fn owners_decline_a_link_with_a_reason_and_are_asked_again_when_its_contract_changes() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, Some(fields("total"))).await;
    let decline = async |actor, reason| shop.app.decline_link(actor, link.id, None, reason).await;
    let waiting = async || {
        shop.app.links_to_accept(&shop.owner, &Paging::default()).await.unwrap().items.len()
    };

    assert_eq!(decline(&shop.outsider, "No.").await.code(), Code::Forbidden);
    assert_eq!(decline(&shop.owner, " ").await.code(), Code::Invalid);
    decline(&shop.owner, "That field is internal.").await.unwrap();
    assert_eq!(
        (waiting().await, shop.mailed("Link declined").await),
        (0, vec!["analytics".into(), "outsider".into()])
    );
    assert_eq!(
        shop.app.link(link.id).await.unwrap().decline_reason.unwrap(),
        "That field is internal."
    );

    shop.app.set_contract(&shop.outsider, link.id, Some(&fields("id")), CONFIRMED).await.unwrap();
    assert_eq!(waiting().await, 1);
    shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
    assert_eq!(decline(&shop.owner, "Now we want to break it.").await.code(), Code::WrongState);
}

#[tokio::test]
async fn every_link_is_listed_even_by_a_prefix_that_no_topic_has() {
    let (shop, text) = (Shop::open().await, order(0));
    let link = async |prefix| {
        let contract = crate::support::schema(&text);
        let (scope, role) = (Scope::Prefix(prefix), LinkRole::Consumer);
        shop.app
            .add_link(
                &shop.outsider,
                &NewLink { scope, environment: "DEV", team: "Analytics", role, contract },
            )
            .await
            .unwrap()
    };
    for number in 0..12 {
        shop.add_topic(&format!("carts.{number}"), "Orders").await.unwrap();
    }
    link("carts.").await;
    let unmatched = link("future.").await;
    assert_eq!(
        shop.app.all_links("analytics", &Paging::first(1)).await.unwrap().items[0].id,
        unmatched.id
    );

    let first = shop.app.links_to_accept(&shop.owner, &Paging::first(10)).await.unwrap();
    let rest = shop
        .app
        .links_to_accept(&shop.owner, &Paging { cursor: first.next, limit: None })
        .await
        .unwrap();
    assert_eq!((first.items.len(), rest.items.len()), (10, 2));
}

#[tokio::test]
async fn a_removal_that_was_signed_off_does_not_hold_the_next_request() {
    let pinned = NewContract::Version { number: 1, message: None };
    for contract in [fields("total"), pinned] {
        let shop = Shop::open().await;
        shop.published(&breaking_order()).await;
        let link = shop.link("Analytics", "DEV", LinkRole::Consumer, Some(contract)).await;
        shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
        let removal = shop.pending(&order(0)).await;
        shop.say(&shop.outsider, &removal, SignOffAnswer::SignedOff, "").await.unwrap();
        shop.see_through(removal).await;

        let next = shop.pending(&order(1)).await;
        assert_eq!(shop.missing(&next).await, ["1 approval from Orders"]);
        shop.see_through(next).await;

        // Once the field is back, removing it is a new harm.
        shop.published(&record(r#",{"name":"total","type":"long","default":0}"#)).await;
        let again = shop.pending(&order(2)).await;
        assert_eq!(
            shop.missing(&again).await,
            ["1 approval from Orders", "Sign-off from Analytics"]
        );
    }
}

#[tokio::test]
async fn a_team_takes_its_own_claim_back_without_a_reason() {
    let shop = Shop::open().await;
    let claim =
        shop.app.claim_topic(&shop.outsider, "orders", "Analytics", "We write it.").await.unwrap();
    assert_eq!([&shop.outsider, &shop.owner].map(|actor| claim.is_own(actor)), [true, false]);
    shop.app.decline_claim(&shop.outsider, claim.id, "").await.unwrap();
    assert!(shop.mailed("Claim withdrawn").await.contains(&"owner".to_owned()));
    assert!(shop.app.claims(None).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_sign_off_on_one_link_does_not_hide_what_breaks_the_teams_other_link() {
    let shop = Shop::open().await;
    let note = r#",{"name":"note","type":"string"}"#;
    shop.published(&record(&format!(r#"{note},{{"name":"total","type":"long"}}"#))).await;
    shop.reader_of("Analytics", "total").await;
    let with_note = record(note);
    let (scope, role, contract) =
        (Scope::Prefix("ord"), LinkRole::Consumer, crate::support::schema(&with_note));
    let other = NewLink { scope, environment: "DEV", team: "Analytics", role, contract };
    let other = shop.app.add_link(&shop.outsider, &other).await.unwrap();
    shop.app.accept_link(&shop.owner, other.id, Some("orders")).await.unwrap();
    let removal = shop.pending(&with_note).await;
    shop.say(&shop.outsider, &removal, SignOffAnswer::SignedOff, "").await.unwrap();
    shop.see_through(removal).await;

    let next = shop.pending(&order(0)).await;
    assert_eq!(shop.missing(&next).await, ["1 approval from Orders", "Sign-off from Analytics"]);
}
