//! What reviewers and consumers are told of a change.

use countersign_schema::Grade;

use crate::support::*;

#[tokio::test]
async fn the_reviewers_and_the_mails_get_one_explanation_which_follows_each_revision() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    let request = shop.pending(&order(0)).await;
    let explanation = shop.app.review(request.id).await.unwrap().explanation.unwrap();
    assert_eq!(explanation.summary(), "1 risky change. Consumers must upgrade first.");
    assert!(
        shop.mails("Review requested")
            .await
            .pop()
            .unwrap()
            .body
            .ends_with(&explanation.to_string())
    );

    let documented = breaking_order().replace(r#""long""#, r#""long","doc":"In cents""#);
    shop.see_through(shop.revise(&shop.author, &request, &documented).await.unwrap()).await;
    assert_eq!(
        shop.app.review(request.id).await.unwrap().explanation.unwrap().grade(),
        Grade::Safe
    );
    assert!(
        shop.mails("Published")
            .await
            .pop()
            .unwrap()
            .body
            .ends_with("- [safe] `total`: doc changed (none → In cents).")
    );
}

#[tokio::test]
async fn a_comment_stays_with_its_change() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let request = shop.pending(&order(1)).await;
    shop.app.comment(&shop.outsider, request.id, Some("f0"), "What is it?", None).await.unwrap();
    let event = shop.app.review(request.id).await.unwrap().events.pop().unwrap();
    assert_eq!((event.path.as_deref(), event.body.as_str()), (Some("f0"), "What is it?"));
    assert!(shop.mails("New comment").await[0].body.ends_with("On `f0`: What is it?"));
}

#[tokio::test]
async fn a_reviewer_is_reminded_of_the_revision_that_they_last_read() {
    let shop = Shop::open().await;
    let mut request = shop.pending(&order(0)).await;
    assert_eq!(shop.app.note_visit(&shop.owner, &request).await.unwrap(), None);
    for fields in 1..=2 {
        request = shop.revise(&shop.author, &request, &order(fields)).await.unwrap();
    }
    for _reload in 0..2 {
        assert_eq!(shop.app.note_visit(&shop.owner, &request).await.unwrap(), Some(1));
    }
    assert_eq!(shop.app.note_visit(&shop.colleague, &request).await.unwrap(), None);
}
