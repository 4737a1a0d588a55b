//! Switching which side of a topic sets its schema.

use countersign_workflow::Code;
use countersign_workflow::catalog::LinkRole::{Consumer, Producer};
use countersign_workflow::catalog::Role;
use countersign_workflow::requests::SignOffAnswer;

use crate::support::*;

/// The lead has asked for the switch, and Analytics has an accepted contract.
async fn shop() -> Shop {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop.reader_of("Analytics", "total").await;
    assert!(!shop.app.set_centre(&shop.owner, "orders", Consumer).await.unwrap());
    shop
}

#[tokio::test]
async fn the_switch_waits_for_the_teams_whose_contracts_it_drops() {
    let shop = shop().await;
    let answer = async |actor, answer, reason| {
        shop.app.answer_centre_change(actor, "orders", "Analytics", answer, reason).await
    };
    assert_eq!(shop.mailed("Sign-off needed: orders").await, ["analytics", "outsider"]);
    assert_eq!(answer(&shop.admin, SignOffAnswer::SignedOff, "").await.code(), Code::Forbidden);
    answer(&shop.outsider, SignOffAnswer::Objected, "We read `total`.").await.unwrap();
    assert_eq!(shop.app.topic("orders").await.unwrap().centre, Producer);

    let request = shop.approved(&order(0)).await;
    assert_eq!(shop.missing(&request).await, ["Sign-off from Analytics"]);
    assert_eq!(answer(&shop.outsider, SignOffAnswer::SignedOff, "").await.code(), Code::InUse);
    shop.app.withdraw(&shop.author, request.id).await.unwrap();

    answer(&shop.outsider, SignOffAnswer::SignedOff, "").await.unwrap();
    let topic = shop.app.topic("orders").await.unwrap();
    assert_eq!(topic.centre, Consumer);
    assert!(shop.app.centre_change(&topic).await.unwrap().is_none());
}

#[tokio::test]
async fn another_lead_overrides_with_a_reason_that_the_team_is_sent() {
    let shop = shop().await;
    let second = shop.member("second", "Orders", Role::Lead).await;
    let overrule = async |actor, reason| {
        shop.app
            .answer_centre_change(actor, "orders", "Analytics", SignOffAnswer::Overridden, reason)
            .await
    };
    assert_eq!(overrule(&shop.owner, "Mine.").await.code(), Code::Forbidden);
    assert_eq!(overrule(&second, " ").await.code(), Code::Invalid);
    overrule(&second, "It is a command topic.").await.unwrap();
    assert_eq!(shop.app.topic("orders").await.unwrap().centre, Consumer);
    let mails = shop.mails("Overridden").await;
    assert!(mails.iter().any(|mail| {
        mail.recipient == "outsider@shop.example" && mail.body.contains("command topic")
    }));
}

#[tokio::test]
async fn asking_for_the_present_centre_withdraws_the_switch() {
    let shop = shop().await;
    assert!(shop.app.set_centre(&shop.owner, "orders", Producer).await.unwrap());
    let late = shop.app.answer_centre_change(
        &shop.outsider,
        "orders",
        "Analytics",
        SignOffAnswer::SignedOff,
        "",
    );
    assert_eq!(late.await.code(), Code::NotFound);
}

#[tokio::test]
async fn a_link_effects_sign_off_only_to_a_team_that_gets_it() {
    let shop = Shop::open().await;
    shop.set_policy(
        "TST",
        countersign_workflow::catalog::Policy { sign_off: false, ..Default::default() },
    )
    .await;
    let text = order(0);
    for (environment, role, waits) in
        [("DEV", Consumer, true), ("DEV", Producer, false), ("TST", Consumer, false)]
    {
        let link = shop.link("Analytics", environment, role, schema(&text)).await;
        let promise = shop.app.link_effect(&link).await.unwrap();
        assert_eq!(promise.contains("waits for the sign-off"), waits, "{promise}");
        assert!(shop.mails("Link to accept").await.pop().unwrap().body.ends_with(&promise));
    }
}
