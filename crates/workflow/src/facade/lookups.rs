//! The catalog, and what pages read across layers.

use super::*;

delegate! { [base]
    check_ready();
    pause() -> Option<Pause>;
}

delegate! { [catalog::accounts]
    actor_of_api_token(secret: &str, intent: Intent) -> Actor;
    author(actor: &Actor, author: Option<&str>) -> Actor;
    authors(actor: &Actor, names: &[String]) -> Actor;
    barred_by_service_token(actor: &Actor, team: &Team) -> Vec<String>;
    tokens(actor: &Actor, team: Option<&Team>) -> Vec<Token>;
    users(actor: &Actor, search: &str, paging: &Paging) -> Page<User>;
    user(actor: &Actor, name: &str) -> User;
    memberships(user: &User) -> Vec<Membership>;
}

delegate! { [catalog::environments]
    environments() -> Vec<Environment>;
    environment(name: &str) -> Environment;
}

delegate! { [catalog::links]
    links(topic: &Topic) -> Vec<Link>;
    link(id: LinkId) -> Link;
    all_links(team: &str, paging: &Paging) -> Page<Link>;
    link_effect(link: &Link) -> String;
}

delegate! { [catalog::subjects]
    subject(name: &str) -> Subject;
    subjects_of_topic(topic: &Topic) -> Vec<Subject>;
    shared_subject(name: &str) -> SharedSubject;
    shared_subjects(search: &str, paging: &Paging) -> Page<SharedSubject>;
    archived_shared_subjects(search: &str, paging: &Paging) -> Page<SharedSubject>;
}

delegate! { [catalog::teams]
    teams() -> Vec<Team>;
    largest_team_size() -> Option<i64>;
    team_names() -> Vec<String>;
    team(name: &str) -> Team;
    teams_acted_for(actor: &Actor) -> Vec<String>;
    members(team: &Team) -> Vec<Member>;
    candidates(actor: &Actor, team: &Team) -> Vec<String>;
}

delegate! { [catalog::topics]
    topic(name: &str) -> Topic;
    topics(filter: &TopicFilter, paging: &Paging) -> Page<Topic>;
}

delegate! { [queries::approvals]
    approvals(actor: &Actor, filter: &ApprovalsFilter, paging: &Paging) -> Page<Waiting>;
    next_approval(actor: &Actor, filter: &ApprovalsFilter, after: ChangeSetId) -> Option<Waiting>;
}

delegate! { [queries::audit_log]
    export_audit_log(actor: &Actor, filter: AuditFilter, format: ExportFormat)
        -> impl Stream<Item = Result<Vec<u8>>> + use<>;
    audit_log(actor: &Actor, filter: &AuditFilter, paging: &Paging) -> Page<Logged>;
    subject_history(subject: &Subject, paging: &Paging) -> Page<Logged>;
    topic_history(topic: &str, paging: &Paging) -> Page<Logged>;
}

delegate! { [queries::by_change_set]
    requests_by_change_set(filter: &RequestFilter, paging: &Paging) -> Page<Request>;
    queue_by_change_set(actor: &Actor, queue: Queue, paging: &Paging) -> Page<Request>;
}

delegate! { [queries::dashboard]
    weekly_requests() -> Vec<Week>;
}

delegate! { [queries::lineage]
    chain(version: &Version) -> Chain;
}

delegate! { [queries::matrix]
    matrix(filter: &MatrixFilter, paging: &Paging) -> Page<Row>;
}

delegate! { [queries::metrics]
    metrics() -> Registry;
}

delegate! { [queries::queues]
    queue(actor: &Actor, queue: Queue, paging: &Paging) -> Page<Request>;
    counts(actor: &Actor) -> Counts;
    open_page(actor: &Actor, address: &str) -> Counts;
}

delegate! { [queries::request_list]
    requests(filter: &RequestFilter, paging: &Paging) -> Page<Request>;
}

delegate! { [queries::search]
    search(text: &str, most: usize) -> Matches;
    search_in(kind: SearchKind, text: &str, paging: &Paging) -> Page<Match>;
}

delegate! { [queries::usage]
    usage(shared: &Subject) -> Vec<Usage>;
}

delegate! { [queries::versions_by_environment]
    versions_by_environment(subject: &Subject) -> Vec<EnvironmentVersions>;
    recent_versions_by_environment(subject: &Subject) -> Vec<EnvironmentVersions>;
    stored_versions_by_environment(subject: &Subject) -> Vec<EnvironmentVersions>;
    versions_in(subject: &Subject, environment: Environment) -> EnvironmentVersions;
}

delegate! { [catalog::namespaces]
    namespaces() -> Vec<Namespace>;
    namespace_of(name: &str) -> Option<Namespace>;
}

delegate! { [catalog::rules]
    rules() -> Vec<Rule>;
}

delegate! { [catalog::tags]
    tag_reviewers() -> Vec<TagReviewer>;
}

delegate! { [queries::published_changes]
    published_changes(actor: &Actor, filter: &ReportFilter, paging: &Paging)
        -> Page<PublishedChange>;
    export_published_changes(actor: &Actor, filter: ReportFilter)
        -> impl Stream<Item = Result<Vec<u8>>> + use<>;
}

delegate! { [queries::tagged_fields]
    tags() -> Tags;
    tagged_fields(filter: &TagFilter, paging: &Paging) -> Page<TaggedFields>;
    export_tagged_fields(filter: TagFilter) -> impl Stream<Item = Result<Vec<u8>>> + use<>;
}
