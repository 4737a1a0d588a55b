//! Declining and listing links.

use countersign_workflow::catalog::LinkRole;
use countersign_workflow::manage::{NewLink, Scope};
use countersign_workflow::{Code, Paging};

use crate::support::{CONFIRMED, Refused, Shop, breaking_order, fields, order};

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
async fn a_team_takes_its_own_claim_back_without_a_reason() {
    let shop = Shop::open().await;
    let claim =
        shop.app.claim_topic(&shop.outsider, "orders", "Analytics", "We write it.").await.unwrap();
    assert_eq!([&shop.outsider, &shop.owner].map(|actor| claim.is_own(actor)), [true, false]);
    shop.app.decline_claim(&shop.outsider, claim.id, "").await.unwrap();
    assert!(shop.mailed("Claim withdrawn").await.contains(&"owner".to_owned()));
    assert!(shop.app.claims(None).await.unwrap().is_empty());
}
