//! What an environment demands.

use countersign_workflow::Code;
use countersign_workflow::catalog::{Access, Policy, Role};
use countersign_workflow::manage::UserChange;
use countersign_workflow::queries::Queue;
use countersign_workflow::requests::{Seen, State};

use crate::support::{Refused, Shop, breaking_order, order};

#[tokio::test]
async fn only_a_superadmin_sets_it_and_a_breaking_change_always_takes_an_approval() {
    let shop = Shop::open().await;
    assert_eq!(
        shop.app.set_policy(&shop.owner, "DEV", &Policy::default(), true).await.code(),
        Code::Forbidden
    );
    for (approvals, breaking_approvals) in [(4, None), (-1, None), (0, Some(0)), (2, Some(1))] {
        let policy = Policy { approvals, breaking_approvals, ..Policy::default() };
        assert_eq!(
            shop.app.set_policy(&shop.admin, "DEV", &policy, true).await.code(),
            Code::Invalid
        );
    }
}

#[tokio::test]
async fn two_approvals_come_from_two_people() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 2, ..Policy::default() }).await;
    let request = shop.approved(&order(0)).await;
    assert_eq!(shop.approve(&shop.owner, &request).await.code(), Code::Duplicate);
    assert_eq!(shop.missing(&request).await, ["2 approvals from Orders"]);
    assert_eq!(shop.queue(&shop.owner, Queue::Reviews).await, []);
    assert_eq!(shop.queue(&shop.colleague, Queue::Reviews).await, [request.id]);
    shop.approve(&shop.colleague, &request).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn an_additional_reviewer_approves_on_top_of_the_owners() {
    let shop = Shop::open().await;
    let operator = shop.member("operator", "Platform", Role::Member).await;
    shop.set_policy(
        "DEV",
        Policy { additional_reviewers: Some("Platform".into()), ..Policy::default() },
    )
    .await;
    let request = shop.approved(&order(0)).await;
    assert_eq!(shop.missing(&request).await, ["1 additional approval from Platform"]);
    assert_eq!(shop.queue(&operator, Queue::Reviews).await, [request.id]);
    shop.approve(&operator, &request).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);

    let request = shop.approve(&operator, &shop.pending(&order(1)).await).await.unwrap();
    assert_eq!(shop.missing(&request).await, ["1 approval from Orders"]);
}

#[tokio::test]
async fn zero_approvals_publishes_only_the_owners_safe_changes() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    let safe = breaking_order();
    assert_eq!(shop.work(&shop.pending(&safe).await).await.state, State::Published);

    let risky = shop.pending(&order(0)).await;
    assert_eq!(shop.missing(&risky).await, ["1 approval from Orders"]);
    shop.see_through(risky).await;

    let foreign = shop.submit(&shop.outsider, &order(1)).await.unwrap();
    assert_eq!(shop.missing(&foreign).await, ["1 approval from Orders"]);
    shop.see_through(foreign).await;
    assert_eq!(shop.work(&shop.pending(&order(2)).await).await.version, Some(4));
}

#[tokio::test]
async fn without_sign_off_a_breakage_is_only_acknowledged() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop.reader_of("Analytics", "total").await;
    shop.set_policy("DEV", Policy { sign_off: false, ..Policy::default() }).await;
    let request = shop.pending(&order(0)).await;
    assert_eq!(shop.approve(&shop.owner, &request).await.refusal().field, Some("acknowledge"));
    let seen = Seen { revision: 1, round: None, acknowledges: true };
    shop.app.approve(&shop.owner, request.id, seen, "").await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn a_new_policy_holds_for_open_requests() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 3, ..Policy::default() }).await;
    let request = shop.approved(&order(0)).await;
    assert!(shop.app.review(request.id).await.unwrap().approval_status.shortage.is_some());
    shop.set_policy("DEV", Policy::default()).await;
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn breaking_a_contract_counts_as_breaking_and_a_leaver_s_approval_lapses() {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop.reader_of("Analytics", "total").await;
    let request = shop.approved(&order(0)).await;
    shop.app.remove_member(&shop.admin, "Orders", "owner").await.unwrap();
    assert_eq!(shop.queue(&shop.colleague, Queue::Reviews).await, [request.id]);
    shop.set_policy("DEV", Policy { breaking_approvals: Some(2), ..Policy::default() }).await;
    assert_eq!(shop.missing(&request).await[0], "2 approvals from Orders");
}

#[tokio::test]
async fn a_revision_that_a_reviewer_asked_for_is_reviewed_even_with_zero_approvals() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    shop.app.ask_for_changes(&shop.owner, request.id, "Add a doc.", None).await.unwrap();
    shop.set_policy("DEV", Policy { approvals: 0, ..Policy::default() }).await;
    assert_eq!(shop.revise(&shop.author, &request, &order(1)).await.unwrap().state, State::Pending);
}

#[tokio::test]
async fn an_approval_counts_again_when_its_giver_is_back() {
    let shop = Shop::open().await;
    shop.set_policy("DEV", Policy { approvals: 2, ..Policy::default() }).await;
    let request = shop.approved(&order(0)).await;
    let owner = |active| UserChange { email: "owner@shop.example", access: Access::Member, active };
    shop.app.change_user(&shop.admin, "owner", &owner(false)).await.unwrap();
    assert_eq!(shop.approve(&shop.colleague, &request).await.unwrap().state, State::Pending);
    shop.app.change_user(&shop.admin, "owner", &owner(true)).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}
