//! What a sign-off settles, and what it does not.

use countersign_workflow::catalog::LinkRole;
use countersign_workflow::manage::{NewContract, NewLink, Scope};
use countersign_workflow::requests::{Request, SignOffAnswer};

use crate::support::{Shop, breaking_order, fields, order, record, schema};

const BOTH: [&str; 2] = ["1 approval from Orders", "Sign-off from Analytics"];
const NOTE: &str = r#",{"name":"note","type":"string"}"#;

async fn signed_off_and_published(shop: &Shop, text: &str) {
    let request = shop.pending(text).await;
    shop.say(&shop.outsider, &request, SignOffAnswer::SignedOff, "").await.unwrap();
    shop.see_through(request).await;
}

async fn add_reader(shop: &Shop, text: &str) {
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, schema(text)).await;
    shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
}

/// Analytics reads `total` by a link to the topic, and `note` by a link to a prefix.
async fn with_two_links() -> Shop {
    let shop = Shop::open().await;
    shop.published(&record(&format!(r#"{NOTE},{{"name":"total","type":"long"}}"#))).await;
    shop.reader_of("Analytics", "total").await;
    let with_note = record(NOTE);
    let (scope, role, contract) = (Scope::Prefix("ord"), LinkRole::Consumer, schema(&with_note));
    let other = NewLink { scope, environment: "DEV", team: "Analytics", role, contract };
    let other = shop.app.add_link(&shop.outsider, &other).await.unwrap();
    shop.app.accept_link(&shop.owner, other.id, Some("orders")).await.unwrap();
    shop
}

async fn broken_paths(shop: &Shop, request: &Request) -> Vec<String> {
    let affected = shop.app.review(request.id).await.unwrap().approval_status.affected;
    affected.into_iter().flat_map(|each| each.impact.breaches).map(|each| each.path).collect()
}

#[tokio::test]
async fn a_removal_that_was_signed_off_does_not_hold_the_next_request() {
    let pinned = NewContract::Version { number: 1, message: None };
    for contract in [fields("total"), pinned] {
        let shop = Shop::open().await;
        shop.published(&breaking_order()).await;
        let link = shop.link("Analytics", "DEV", LinkRole::Consumer, Some(contract)).await;
        shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
        signed_off_and_published(&shop, &order(0)).await;

        let next = shop.pending(&order(1)).await;
        assert_eq!(shop.missing(&next).await, ["1 approval from Orders"]);
        shop.see_through(next).await;

        // Once the field is back, removing it is a new harm.
        shop.published(&record(r#",{"name":"total","type":"long","default":0}"#)).await;
        let again = shop.pending(&order(2)).await;
        assert_eq!(shop.missing(&again).await, BOTH);
    }
}

#[tokio::test]
async fn each_new_enum_symbol_needs_a_sign_off_of_its_own() {
    let status = |name: &str, symbols: &[&str]| {
        format!(r#",{{"name":"{name}","type":{{"type":"enum","name":"S","symbols":{symbols:?}}}}}"#)
    };
    let version = |symbols: &[&str], more: &str| {
        record(&(status("status", symbols) + r#",{"name":"earlier","type":"S"}"# + more))
    };
    // The team reads the enum where it is defined, or only where it is used again.
    for read in ["status", "earlier"] {
        let shop = Shop::open().await;
        shop.published(&version(&["PAID"], "")).await;
        add_reader(&shop, &record(&status(read, &["PAID"]))).await;
        signed_off_and_published(&shop, &version(&["PAID", "REFUNDED"], "")).await;

        let more = r#",{"name":"more","type":"int","default":0}"#;
        shop.published(&version(&["PAID", "REFUNDED"], more)).await;
        let another = shop.pending(&version(&["PAID", "REFUNDED", "DISPUTED"], more)).await;
        assert_eq!(shop.missing(&another).await, BOTH, "{read}");
    }
}

#[tokio::test]
async fn rule_12_a_sign_off_on_what_could_not_be_judged_holds_for_that_change_alone() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    add_reader(&shop, &order(0)).await;
    let damage = "UPDATE links SET contract_json = REPLACE(contract_json, 'record', 'rekord')";
    shop.installation.execute(damage).await;
    signed_off_and_published(&shop, &order(1)).await;
    assert_eq!(shop.missing(&shop.pending(&order(2)).await).await, BOTH);
}

#[tokio::test]
async fn a_team_with_two_links_sees_what_breaks_each() {
    let shop = with_two_links().await;
    assert_eq!(broken_paths(&shop, &shop.pending(&order(0)).await).await, ["total", "note"]);
}

#[tokio::test]
async fn a_sign_off_on_one_link_does_not_hide_what_breaks_the_teams_other_link() {
    let shop = with_two_links().await;
    signed_off_and_published(&shop, &record(NOTE)).await;
    let next = shop.pending(&order(0)).await;
    assert_eq!(shop.missing(&next).await, BOTH);
    assert_eq!(broken_paths(&shop, &next).await, ["note"]);
}
