//! Topics, links, teams and the lists of them.

use countersign_workflow::catalog::{LinkRole, Role, TopicFilter};
use countersign_workflow::manage::{NewLink, NewTopic};
use countersign_workflow::queries::{Queue, RequestFilter, StateFilter};
use countersign_workflow::requests::Kind;
use countersign_workflow::{Code, Paging};

use crate::support::*;

fn topic<'a>(name: &'a str, team: &'a str) -> NewTopic<'a> {
    NewTopic { name, team, description: "" }
}

#[tokio::test]
async fn a_member_adds_a_legal_new_topic_for_their_own_team() {
    let shop = Shop::open().await;
    let add = async |name: &str, team| shop.app.add_topic(&shop.outsider, &topic(name, team)).await;
    assert_eq!(add("clicks", "Orders").await.code(), Code::Forbidden);
    assert_eq!(add("orders", "Analytics").await.code(), Code::Duplicate);
    for illegal in ["", "..", "a b", "a/b", "größe", &"x".repeat(250)] {
        assert_eq!(add(illegal, "Analytics").await.refusal().field, Some("name"), "{illegal}");
    }
    add("clicks", "Analytics").await.unwrap();
    assert_eq!(
        shop.app.describe_topic(&shop.outsider, "clicks", "a\0b").await.code(),
        Code::Invalid
    );
    assert_eq!(
        shop.app.describe_topic(&shop.owner, "clicks", "Ours").await.code(),
        Code::Forbidden
    );
    shop.app.describe_topic(&shop.outsider, "clicks", "Ours").await.unwrap();
    assert_eq!(shop.app.topic("clicks").await.unwrap().description, "Ours");

    shop.app.remove_topic(&shop.outsider, "clicks").await.unwrap();
    add("clicks", "Analytics").await.expect("its subject went with it");
    shop.pending(&order(0)).await;
    assert_eq!(shop.app.remove_topic(&shop.owner, "orders").await.code(), Code::InUse);
}

#[tokio::test]
async fn a_subject_that_exists_is_a_superadmins_to_assign() {
    let shop = Shop::open().await;
    shop.prd.register("legacy-value", &order(0)).await;
    assert_eq!(
        shop.app.add_topic(&shop.author, &topic("legacy", "Orders")).await.code(),
        Code::Forbidden
    );
    let assigned = shop.app.add_topic(&shop.admin, &topic("legacy", "Orders")).await.unwrap();
    assert_eq!(assigned.latest, [("PRD".to_owned(), 1)]);
}

#[tokio::test]
async fn an_outage_neither_stops_new_topics_nor_gives_old_subjects_away() {
    let shop = Shop::open().await;
    shop.dev.register("legacy-value", &order(0)).await;
    shop.dev.set(Mood::Down);
    for name in ["fresh", "legacy"] {
        shop.app.add_topic(&shop.author, &topic(name, "Orders")).await.unwrap();
    }
    shop.dev.set(Mood::Fine);
    let submit = async |subject| shop.submit_to(&shop.author, subject, "DEV", &order(1)).await;
    submit("fresh-value").await.unwrap();
    assert_eq!(submit("legacy-value").await.code(), Code::Forbidden);
    shop.app.assign_topic(&shop.admin, "legacy", "Orders").await.unwrap();
    submit("legacy-value").await.unwrap();
}

#[tokio::test]
async fn an_environment_added_later_gives_no_old_subject_away() {
    let shop = Shop::open().await;
    let old = Registry::start().await;
    old.register(SUBJECT, &order(0)).await;
    shop.app.add_environment(&shop.admin, "OLD", &environment(&old.url, None)).await.unwrap();
    assert_eq!(
        shop.submit_to(&shop.author, SUBJECT, "OLD", &order(1)).await.code(),
        Code::Forbidden
    );
    let versions_by_environment =
        shop.app.versions_by_environment(&shop.app.subject(SUBJECT).await.unwrap()).await.unwrap();
    assert!(
        versions_by_environment[3].dispute.is_some()
            && versions_by_environment[0].dispute.is_none()
    );
}

#[tokio::test]
async fn topics_are_searched_filtered_and_paged() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    for name in ["page_views", "pageXviews", "clicks"] {
        shop.app
            .add_topic(&shop.outsider, &NewTopic { description: "Web", ..topic(name, "Analytics") })
            .await
            .unwrap();
    }
    let names = async |search: &str, team: &str, environment: &str| {
        let filter = TopicFilter {
            lifecycle: Default::default(),
            search: search.into(),
            team: team.into(),
            environment: environment.into(),
        };
        let (mut names, mut paging) = (Vec::new(), Paging::first(2));
        loop {
            let page = shop.app.topics(&filter, &paging).await.unwrap();
            names.extend(page.items.into_iter().map(|topic| topic.name));
            paging.cursor = page.next;
            if paging.cursor.is_none() {
                return names;
            }
        }
    };
    assert_eq!(names("", "", "").await.len(), 4);
    assert_eq!(names("E_V", "", "").await, ["page_views"]);
    assert_eq!(names("web", "", "").await.len(), 3);
    assert_eq!(names("", "Orders", "DEV").await, ["orders"]);
    assert!(names("", "", "PRD").await.is_empty());
}

#[tokio::test]
async fn requests_are_filtered() {
    let shop = Shop::open().await;
    let first = shop.published(&order(0)).await.id;
    let promotion = shop.promote("DEV", "TST", None).await.unwrap().id;
    let theirs = shop.submit(&shop.outsider, &order(1)).await.unwrap().id;
    let ids = async |filter| {
        let page = shop.app.requests(&filter, &Paging::default()).await.unwrap();
        page.items.iter().map(|request| request.id).collect::<Vec<_>>()
    };
    let all = RequestFilter::default;
    assert_eq!(
        ids(RequestFilter { topic: "orders".into(), team: "orders".into(), ..all() }).await,
        [theirs, promotion, first]
    );
    assert_eq!(
        ids(RequestFilter { state: StateFilter::Open, environment: "dev".into(), ..all() }).await,
        [theirs]
    );
    assert_eq!(
        ids(RequestFilter { state: StateFilter::named("published").unwrap(), ..all() }).await,
        [first]
    );
    assert_eq!(
        ids(RequestFilter { kind: Some(Kind::Promote), subject: SUBJECT.into(), ..all() }).await,
        [promotion]
    );
    assert_eq!(ids(RequestFilter { author: Some(shop.outsider.id), ..all() }).await, [theirs]);
    let queue = shop.app.queue(&shop.owner, Queue::Reviews, &Paging::first(1)).await.unwrap();
    assert_eq!((queue.items[0].id, queue.next.is_some()), (promotion, true));
}

#[tokio::test]
async fn a_version_knows_its_request_and_compares_with_any_other() {
    let shop = Shop::open().await;
    shop.published(&order(0)).await;
    let request = shop.published(&format!("// why\n{}", order(1))).await;
    let version = shop.app.version(&request.subject, "DEV", 2).await.unwrap();
    assert_eq!(version.request_id, Some(request.id));
    assert!(version.schema.starts_with("// why"), "the author's text is kept");
    assert_eq!(shop.dev.texts(SUBJECT).await[1], order(1), "the registry gets plain JSON");
    assert_eq!(
        shop.app.known_versions(&request.subject).await.unwrap(),
        [1, 2].map(|number| ("DEV".to_owned(), number))
    );
    let first = shop.app.version(&request.subject, "DEV", 1).await.unwrap();
    let undoing =
        shop.app.compare_versions(&request.subject, &version, &first).await.unwrap().unwrap();
    assert_eq!(undoing.changes[0].to_string(), "`f0`: field removed (int, default 0).");
}

#[tokio::test]
async fn a_team_links_and_unlinks_only_itself() {
    let shop = Shop::open().await;
    let new = NewLink {
        contract: None,
        scope: countersign_workflow::manage::Scope::Topic("orders"),
        environment: "PRD",
        team: "Analytics",
        role: LinkRole::Consumer,
    };
    assert_eq!(shop.app.add_link(&shop.owner, &new).await.code(), Code::Forbidden);
    let link = shop.app.add_link(&shop.outsider, &new).await.unwrap();
    assert_eq!(shop.app.add_link(&shop.outsider, &new).await.code(), Code::Duplicate);
    assert_eq!(shop.app.remove_link(&shop.owner, link.id, true).await.code(), Code::Forbidden);
    assert_eq!(shop.app.remove_topic(&shop.owner, "orders").await.code(), Code::InUse);
    shop.app.remove_link(&shop.outsider, link.id, true).await.unwrap();
    assert!(shop.app.links(&shop.app.topic("orders").await.unwrap()).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_lead_manages_their_own_team() {
    let shop = Shop::open().await;
    let app = &shop.app;
    assert_eq!(app.add_team(&shop.owner, "New", "").await.code(), Code::Forbidden);
    app.add_team(&shop.admin, "Équipe", "").await.unwrap();
    assert_eq!(app.add_team(&shop.admin, "éQUIPE", "").await.code(), Code::Duplicate);
    assert_eq!(app.add_team(&shop.admin, "A\r\nBcc: x", "").await.code(), Code::Invalid);
    assert_eq!(
        app.set_member(&shop.author, "Orders", "outsider", Role::Member).await.code(),
        Code::Forbidden
    );
    assert_eq!(
        app.set_member(&shop.owner, "Analytics", "owner", Role::Member).await.code(),
        Code::Forbidden
    );

    app.set_member(&shop.owner, "Orders", "outsider", Role::Member).await.unwrap();
    app.set_member(&shop.owner, "Orders", "outsider", Role::Lead).await.unwrap();
    app.change_team_mailbox(&shop.owner, "Orders", "").await.unwrap();
    let team = app.team("Orders").await.unwrap();
    assert_eq!((team.member_count, team.topic_count, &team.email), (4, 1, &None));
    assert_eq!(app.members(&team).await.unwrap()[0].name, "outsider");
    assert_eq!(app.candidates(&shop.owner, &team).await.unwrap(), ["admin", "auditor"]);
    assert_eq!(app.teams_acted_for(&shop.owner).await.unwrap(), ["Orders"]);
}
