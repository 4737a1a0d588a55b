//! Comments and requests for changes, and who hears how a request ends.

use countersign_workflow::Code;
use countersign_workflow::notify::{Category, Channel};
use countersign_workflow::requests::{SignOffAnswer, State};

use crate::support::{Refused, Shop, breaking_order, order};

#[tokio::test]
async fn a_comment_is_recorded_on_the_revision_that_its_writer_read() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let first = shop.pending(&order(2)).await;
    shop.revise(&shop.author, &first, &order(1)).await.unwrap();
    let comment =
        async |read| shop.app.comment(&shop.owner, first.id, Some("f1"), "Why?", read).await;

    assert_eq!(comment(Some(1)).await.unwrap().revision, 2);
    let event = shop.app.review(first.id).await.unwrap().events.pop().unwrap();
    assert_eq!((event.revision, event.path.as_deref()), (1, Some("f1")));
    for read in [None, Some(0), Some(3)] {
        assert_eq!(comment(read).await.code(), Code::Invalid);
    }
}

#[tokio::test]
async fn only_a_change_or_a_reviewer_ends_a_request_for_changes() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    shop.app.ask_for_changes(&shop.owner, request.id, "Add docs.", None).await.unwrap();

    let refusal = shop.revise(&shop.author, &request, &(order(0) + "\r\n")).await.refusal();
    assert!(refusal.message.contains("same as revision 1"), "{}", refusal.message);
    for other in [&shop.author, &shop.outsider, &shop.admin] {
        assert_eq!(shop.app.reopen(other, request.id).await.code(), Code::Forbidden);
    }
    assert_eq!(shop.app.request(request.id).await.unwrap().state, State::ChangesRequested);

    let request = shop.app.reopen(&shop.owner, request.id).await.unwrap();
    assert_eq!(shop.mailed("Review goes on").await, ["author"]);
    shop.see_through(request).await;
}

#[tokio::test]
async fn a_publish_follows_each_persons_own_preference_and_reaches_the_owners() {
    let shop = Shop::open().await;
    let off = [(Category::Published, Channel::Off)];
    for user in [&shop.author, &shop.colleague] {
        shop.app.set_preferences(user, &off).await.unwrap();
    }
    shop.published(&order(0)).await;
    assert_eq!(shop.mailed("Published").await, ["author", "orders", "owner"]);
}

#[tokio::test]
async fn a_team_that_objected_hears_how_the_request_ends() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop.reader_of("Analytics", "total").await;
    let quiet = [(Category::Published, Channel::Off), (Category::MyRequests, Channel::Off)];
    shop.app.set_preferences(&shop.outsider, &quiet).await.unwrap();

    for news in ["Declined", "Withdrawn", "Published: orders-value version 2"] {
        let request = shop.pending(&order(0)).await;
        shop.say(&shop.outsider, &request, SignOffAnswer::Objected, "Not yet.").await.unwrap();
        match news {
            "Declined" => {
                drop(shop.app.decline(&shop.owner, request.id, "Later.", None).await.unwrap())
            }
            "Withdrawn" => drop(shop.app.withdraw(&shop.author, request.id).await.unwrap()),
            _ => {
                shop.say(&shop.owner, &request, SignOffAnswer::Overridden, "Urgent.")
                    .await
                    .unwrap();
                shop.see_through(request).await;
            }
        }
        assert!(shop.mailed(news).await.contains(&"outsider".to_owned()), "{news}");
    }
}

#[tokio::test]
async fn opening_a_page_marks_what_was_said_about_it_as_read() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let link = shop.reader_of("Analytics", "id").await;
    assert_eq!(shop.app.open_page(&shop.outsider, "/links").await.unwrap().unread, 1);
    assert_eq!(
        shop.app.open_page(&shop.outsider, &(link.path() + "?from=mail")).await.unwrap().unread,
        0
    );
}
