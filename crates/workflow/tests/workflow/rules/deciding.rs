use countersign_workflow::catalog::Role;
use countersign_workflow::queries::Queue;
use countersign_workflow::requests::{Action, Seen, State};
use countersign_workflow::{Code, Paging};

use crate::support::until;
use crate::support::*;

#[tokio::test]
async fn rule_1_any_team_member_proposes_and_only_the_owners_decide() {
    let shop = Shop::open().await;
    assert_eq!(shop.submit(&shop.admin, &order(0)).await.code(), Code::Forbidden, "in no team");
    let request = shop.submit(&shop.outsider, &order(0)).await.unwrap();

    shop.app.set_member(&shop.admin, "Orders", "auditor", Role::Lead).await.unwrap();
    let auditor = shop.app.operator_act_as("auditor").await.unwrap();
    for stranger in [&shop.admin, &shop.outsider, &auditor] {
        assert_eq!(shop.approve(stranger, &request).await.code(), Code::Forbidden);
        assert_eq!(
            shop.app.decline(stranger, request.id, "No", None).await.code(),
            Code::Forbidden
        );
        assert_eq!(
            shop.app.ask_for_changes(stranger, request.id, "No", None).await.code(),
            Code::Forbidden
        );
        assert!(
            shop.app
                .queue(stranger, Queue::Reviews, &Paging::default())
                .await
                .unwrap()
                .items
                .is_empty()
        );
    }
    assert_eq!(shop.app.counts(&shop.owner).await.unwrap().approvals, 1);
    shop.see_through(request).await;
}

#[tokio::test]
async fn rule_2_no_author_approves_not_even_of_an_earlier_revision() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    assert_eq!(shop.approve(&shop.author, &request).await.code(), Code::Forbidden);
    assert_eq!(shop.revise(&shop.outsider, &request, &order(1)).await.code(), Code::Forbidden);

    let request = shop.revise(&shop.colleague, &request, &order(1)).await.unwrap();
    let request = shop.revise(&shop.author, &request, &order(2)).await.unwrap();
    assert_eq!(shop.approve(&shop.colleague, &request).await.code(), Code::Forbidden);
    assert_eq!(shop.app.counts(&shop.colleague).await.unwrap().approvals, 0);

    let review = shop.app.review(request.id).await.unwrap();
    assert_eq!(review.approval_status.reviewers, ["owner"]);
    assert_eq!(review.check(&shop.colleague, Action::Approve).code(), Code::Forbidden);
    shop.see_through(request).await;
}

#[tokio::test]
async fn rule_3_an_approval_of_an_old_revision_is_refused() {
    let shop = Shop::open().await;
    let read = shop.pending(&order(0)).await;
    let revised = shop.revise(&shop.author, &read, &order(1)).await.unwrap();
    assert_eq!(shop.approve(&shop.owner, &read).await.code(), Code::StaleRevision);
    let decline = shop.app.decline(&shop.owner, read.id, "No", Some(read.revision)).await;
    assert_eq!(decline.code(), Code::StaleRevision);
    shop.see_through(revised).await;
    assert_eq!(shop.dev.texts(SUBJECT).await, [order(1)]);
    assert_eq!(shop.app.revision(read.id, 1).await.unwrap().schema, order(0));
}

#[tokio::test]
async fn rule_3_a_new_revision_voids_the_approval() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    shop.dev.set(Mood::ReadOnly);
    assert_eq!(shop.work(&request).await.state, State::Failed);
    shop.dev.set(Mood::Fine);

    shop.revise(&shop.author, &request, &order(1)).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert!(shop.app.review(request.id).await.unwrap().approval_status.approvers.is_empty());
    assert!(shop.dev.texts(SUBJECT).await.is_empty());
}

#[tokio::test]
async fn rule_3_a_version_that_slips_in_sends_the_request_back() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let read = shop.approved(&order(2)).await;
    shop.dev.register(SUBJECT, &order(1)).await;

    let request = shop.work(&read).await;
    assert_eq!(request.state, State::Pending);
    assert_eq!(shop.dev.texts(SUBJECT).await, [order(0), order(1)]);
    let review = shop.app.review(request.id).await.unwrap();
    assert_eq!((review.base.unwrap().number, review.approval_status.approvers.len()), (2, 0));
    assert!(shop.mailed("Review needed again").await.contains(&"owner".to_owned()));

    let old_page = Seen { revision: read.revision, round: Some(read.round), acknowledges: false };
    for seen in [old_page, Seen { round: None, ..old_page }] {
        let approval = shop.app.approve(&shop.colleague, read.id, seen, "").await;
        assert_eq!(approval.code(), Code::StaleRevision);
    }
    assert_eq!(shop.see_through(request).await.version, Some(3));
}

#[tokio::test]
async fn rule_3_a_reviewer_learns_of_a_new_version_and_can_compare_with_it() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(2)).await;
    shop.dev.register(SUBJECT, &order(1)).await;
    shop.app.refresh_pending(std::slice::from_ref(&request)).await.unwrap();
    until(async || shop.app.review(request.id).await.unwrap().overtaken_by == Some(1)).await;
    assert_eq!(shop.app.rebase(&shop.outsider, request.id).await.code(), Code::Forbidden);
    let request = shop.app.rebase(&shop.owner, request.id).await.unwrap();
    assert_eq!(shop.see_through(request).await.version, Some(2));
}

#[tokio::test]
async fn rule_3_equal_content_among_unreviewed_versions_is_not_claimed() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(1)).await;
    for fields in 0..3 {
        shop.dev.register(SUBJECT, &order(fields)).await;
    }
    let request = shop.work(&request).await;
    assert_eq!(request.state, State::Pending);
    assert_eq!(request.objections(), ["The registry already holds this schema as version 2."]);
    let verdict = shop.app.review(request.id).await.unwrap().approval_status.verdict;
    assert_eq!(verdict.summary, "The registry would refuse it.");
}

#[tokio::test]
async fn rule_3_a_worker_that_lost_its_job_does_not_push() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    let (reached, resume) = shop.dev.pause_next_dry_run();
    let take_over = async {
        reached.await.unwrap();
        shop.installation.execute("UPDATE outbox SET lease = 'another worker'").await;
        resume.send(()).unwrap();
    };
    let (request, ()) = tokio::join!(shop.work(&request), take_over);
    assert_eq!(request.state, State::Publishing);
    assert!(shop.dev.texts(SUBJECT).await.is_empty());
}

#[tokio::test]
async fn rule_3_a_new_owner_must_review_again() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    // Even though the approver is in both teams.
    shop.app.set_member(&shop.admin, "Analytics", "owner", Role::Member).await.unwrap();
    shop.app.assign_topic(&shop.admin, "orders", "Analytics").await.unwrap();
    let request = shop.work(&request).await;
    assert_eq!(request.state, State::Pending);

    assert_eq!(shop.approve(&shop.colleague, &request).await.code(), Code::Forbidden);
    shop.approve(&shop.outsider, &request).await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Published);
}

#[tokio::test]
async fn rule_3_another_registry_must_be_reviewed_again() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    let other = Registry::start().await;
    shop.app.change_environment(&shop.admin, "DEV", &environment(&other.url, None)).await.unwrap();
    let request = shop.work(&request).await;
    assert_eq!(request.state, State::Pending);
    assert!(other.texts(SUBJECT).await.is_empty());
    shop.see_through(request).await;
    assert_eq!(other.texts(SUBJECT).await, [order(0)]);
}

#[tokio::test]
async fn rule_3_an_approver_who_has_left_no_longer_counts() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    shop.app.remove_member(&shop.admin, "Orders", "owner").await.unwrap();
    assert_eq!(shop.work(&request).await.state, State::Pending);
    assert!(shop.dev.texts(SUBJECT).await.is_empty());
}

#[tokio::test]
async fn rule_3_a_push_that_landed_unseen_is_not_taken_for_someone_elses() {
    let shop = Shop::open().await;
    let request = shop.approved(&order(0)).await;
    shop.dev.set(Mood::LosesTheReply);
    assert_eq!(shop.work(&request).await.state, State::Publishing);
    shop.dev.set(Mood::Fine);
    assert_eq!(shop.origins(SUBJECT, "DEV").await, [], "a page must not call it drift meanwhile");

    let request = shop.work(&request).await;
    assert_eq!((request.state, request.version), (State::Published, Some(1)));
    assert_eq!(shop.dev.texts(SUBJECT).await, [order(0)]);
}

#[tokio::test]
async fn rule_4_a_final_state_is_final() {
    let shop = Shop::open().await;
    let (app, author, owner) = (&shop.app, &shop.author, &shop.owner);
    let declined =
        app.decline(owner, shop.pending(&order(0)).await.id, "Not now", None).await.unwrap();
    assert_eq!(declined.state_reason.as_deref(), Some("Not now"));
    let withdrawn = app.withdraw(author, shop.pending(&order(0)).await.id).await.unwrap();
    let published = shop.published(&order(0)).await;
    // Not final, and as closed to decisions.
    let publishing = shop.approved(&order(1)).await;

    for request in [declined, withdrawn, published, publishing] {
        let attempts = [
            shop.approve(&shop.colleague, &request).await,
            app.decline(owner, request.id, "No", None).await,
            app.ask_for_changes(owner, request.id, "No", None).await,
            app.withdraw(author, request.id).await,
            app.retry(author, request.id).await,
            shop.revise(author, &request, &order(5)).await,
        ];
        assert_eq!(attempts.map(Refused::code), [Code::WrongState; 6], "{}", request.state);
        assert_eq!(app.request(request.id).await.unwrap().state, request.state);
    }
}

#[tokio::test]
async fn rule_4_requested_changes_need_a_revision_before_an_approval() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    assert_eq!(shop.app.decline(&shop.owner, request.id, " ", None).await.code(), Code::Invalid);
    assert_eq!(shop.app.withdraw(&shop.owner, request.id).await.code(), Code::Forbidden);
    shop.app.ask_for_changes(&shop.owner, request.id, "Add a field", None).await.unwrap();
    assert_eq!(shop.approve(&shop.colleague, &request).await.code(), Code::WrongState);
    shop.see_through(shop.revise(&shop.author, &request, &order(1)).await.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rule_4_of_two_votes_on_two_servers_one_wins_and_the_other_is_told() {
    let shop = Shop::open().await;
    let other_server = shop.installation.start().await;
    for round in 0..8 {
        let request = shop.pending(&order(round)).await;
        let (approval, decline) = tokio::join!(
            shop.approve(&shop.owner, &request),
            other_server.decline(&shop.colleague, request.id, "No", None)
        );
        let (winner, loser) = if approval.is_ok() {
            (State::Published, decline)
        } else {
            (State::Declined, approval)
        };
        assert_eq!(loser.code(), Code::WrongState);
        assert_eq!(shop.work(&request).await.state, winner);
        assert_eq!(
            shop.dev.texts(SUBJECT).await.contains(&order(round)),
            winner == State::Published
        );
    }
}
