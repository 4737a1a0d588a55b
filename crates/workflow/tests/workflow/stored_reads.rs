//! Pages show what is stored, and that follows the registries and the links.

use countersign_workflow::Paging;
use countersign_workflow::catalog::LinkRole;
use countersign_workflow::manage::{NewLink, Scope};

use crate::support::{CONFIRMED, Mood, SUBJECT, Shop, breaking_order, fields, order, until};

/// How many versions DEV has, and whether the page warns that they may be out of date.
async fn schemas_tab(shop: &Shop) -> (usize, bool) {
    let subject = shop.app.subject(SUBJECT).await.unwrap();
    let all = shop.app.recent_versions_by_environment(&subject).await.unwrap();
    (all[0].versions.len(), all[0].error.is_some())
}

#[tokio::test]
async fn the_schemas_tab_does_not_wait_for_a_registry_and_shows_its_news_later() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    shop.dev.register(SUBJECT, &order(1)).await;
    let (reached, resume) = shop.dev.pause_next("/subjects");
    assert_eq!(schemas_tab(&shop).await, (1, false));
    reached.await.unwrap();
    resume.send(()).unwrap();
    until(async || schemas_tab(&shop).await == (2, false)).await;
}

#[tokio::test]
async fn a_reviewer_is_warned_until_the_registry_answers_again() {
    let shop = Shop::open().await;
    let requests = [shop.pending(&order(0)).await];
    let warning = async || shop.app.refresh_pending(&requests).await.unwrap();
    shop.dev.set(Mood::Down);
    until(async || warning().await.is_some()).await;
    shop.dev.set(Mood::Fine);
    until(async || warning().await.is_none()).await;
}

#[tokio::test]
async fn a_subject_that_has_never_been_read_is_waited_for() {
    let shop = Shop::open().await;
    shop.installation.execute("DELETE FROM baselines").await;
    shop.dev.register(SUBJECT, &order(0)).await;
    assert_eq!(schemas_tab(&shop).await, (1, false));
}

#[tokio::test]
async fn who_reads_a_field_follows_the_versions_the_contracts_and_the_links() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    let link = shop.reader_of("Analytics", "total").await;
    let (topic, dev) =
        (shop.app.topic("orders").await.unwrap(), shop.app.environment("DEV").await.unwrap());
    let stored = async || shop.installation.texts("SELECT source FROM field_uses").await;
    let readers = async || {
        let before = stored().await;
        let first = shop.app.field_use(&topic, &dev).await.unwrap().fields;
        until(async || stored().await != before).await;
        assert_eq!(shop.app.field_use(&topic, &dev).await.unwrap().fields.len(), first.len());
        Vec::from_iter(
            first.iter().map(|(field, teams)| format!("{}:{}", field.path, teams.concat())),
        )
        .join(" ")
    };
    assert_eq!(readers().await, "id: total:Analytics");
    shop.app.set_contract(&shop.outsider, link.id, Some(&fields("id")), CONFIRMED).await.unwrap();
    assert_eq!(readers().await, "id:Analytics total:");
    shop.published(&order(0)).await;
    assert_eq!(readers().await, "id:Analytics");
    shop.app.remove_link(&shop.outsider, link.id, true).await.unwrap();
    assert_eq!(readers().await, "id:");
}

#[tokio::test]
async fn a_link_by_prefix_waits_on_each_topic_until_it_is_accepted_there() {
    let shop = Shop::open().await;
    shop.add_topic("orders.late", "Orders").await.unwrap();
    let (scope, role, text) = (Scope::Prefix("orders"), LinkRole::Consumer, order(0));
    let link = NewLink {
        scope,
        environment: "DEV",
        team: "Analytics",
        role,
        contract: crate::support::schema(&text),
    };
    let link = shop.app.add_link(&shop.outsider, &link).await.unwrap();
    shop.app.accept_link(&shop.owner, link.id, Some("orders")).await.unwrap();
    let waiting = shop.app.links_to_accept(&shop.owner, &Paging::default()).await.unwrap().items;
    assert_eq!(
        Vec::from_iter(waiting.iter().map(|each| each.topic.as_deref())),
        [Some("orders.late")]
    );
}
