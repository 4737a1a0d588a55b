//! Commands on accounts, teams, environments, topics and links.

use super::*;

delegate! { [manage::accounts]
    request_password_reset(name_or_email: &str, caller: &Caller);
    password_link_holder(token: &str) -> String;
    set_password(token: &str, password: &SecretString, caller: &Caller) -> SecretString;
    operator_create_user(user: &NewUser<'_>, password: Option<&SecretString>);
    operator_set_password(name: &str, password: &SecretString);
    operator_create_token(name: &str, days: i64) -> SecretString;
    operator_act_as(name: &str) -> Actor;
    operator_sign_in_as(name: &str, caller: &Caller) -> SecretString;
    invite_user(actor: &Actor, user: &NewUser<'_>) -> SecretString;
    send_password_link(actor: &Actor, name: &str) -> Option<SecretString>;
    change_password(actor: &Actor, current: &SecretString, new: &SecretString, caller: &Caller)
        -> SecretString;
    operator_sign_in_link(name: &str) -> SecretString;
    sign_in_by_link(token: &str, caller: &Caller) -> SecretString;
    sign_in(name: &str, password: &SecretString, caller: &Caller) -> SecretString;
    actor_of_session(token: &str) -> Option<Actor>;
    sessions(actor: &Actor, current_token: &str) -> Vec<Session>;
    sign_out(actor: &Actor, token: &str);
    revoke_session(actor: &Actor, session: SessionId);
    sign_out_everywhere(actor: &Actor, name: &str);
    needs_setup() -> bool;
    issue_setup_link() -> Option<SecretString>;
    check_setup_link(token: &str);
    set_up(token: &str, name: &str, email: &str, password: &SecretString, caller: &Caller)
        -> SecretString;
    create_token(actor: &Actor, new: NewToken<'_>) -> (Token, SecretString);
    revoke_token(actor: &Actor, id: TokenId);
    change_user(actor: &Actor, name: &str, change: &UserChange<'_>);
}

delegate! { [manage::accounts::sso]
    begin_sign_on(next: &str, token: &str) -> (Url, String);
    finish_sign_on(sealed: &str, state: &str, code: &str, caller: &Caller)
        -> (SecretString, String);
    sign_in_person(person: &Person, caller: &Caller) -> SecretString;
    confirm_people() -> usize;
}

delegate! { [manage::assignments]
    unowned(search: &str, paging: &Paging) -> Page<Unowned>;
    count_unowned() -> i64;
    assign_in_bulk(actor: &Actor, rules: Rules<'_>, apply: Apply) -> Report;
}

delegate! { [manage::environments]
    test_connection(actor: &Actor, before: Option<&Environment>, input: &EnvironmentInput<'_>)
        -> usize;
    set_policy(actor: &Actor, environment: &str, policy: &Policy, is_confirmed: bool)
        -> Environment;
    add_environment(actor: &Actor, name: &str, input: &EnvironmentInput<'_>) -> Environment;
    change_environment(actor: &Actor, name: &str, input: &EnvironmentInput<'_>) -> Environment;
    remove_environment(actor: &Actor, name: &str);
}

delegate! { [manage::klaw]
    operator_import_klaw(export: Export, tenant: Option<&str>, is_dry_run: bool)
        -> crate::manage::klaw::Report;
}

delegate! { [manage::links]
    link_by_topic(id: LinkId) -> Vec<Link>;
    links_to_accept(actor: &Actor, paging: &Paging) -> Page<Link>;
    decline_link(actor: &Actor, id: LinkId, topic: Option<&str>, reason: &str) -> Link;
    accept_link(actor: &Actor, id: LinkId, topic: Option<&str>) -> Link;
    add_link(actor: &Actor, new: &NewLink<'_>) -> Link;
    set_contract(actor: &Actor, id: LinkId, contract: Option<&NewContract<'_>>, edit: Edit)
        -> Link;
    copy_link(actor: &Actor, id: LinkId, to: &str, is_confirmed: bool) -> Link;
    remove_link(actor: &Actor, id: LinkId, is_confirmed: bool);
}

delegate! { [manage::operations]
    backlog(actor: &Actor) -> Backlog;
    resume(actor: &Actor);
    prune() -> u64;
    count_unreadable_secrets() -> usize;
    operator_reseal() -> usize;
}

delegate! { [manage::shared_subjects]
    add_shared_subject(actor: &Actor, new: &NewSharedSubject<'_>) -> SharedSubject;
    describe_shared_subject(actor: &Actor, name: &str, description: &str);
    assign_shared_subject(actor: &Actor, name: &str, team: &str);
    remove_shared_subject(actor: &Actor, name: &str);
    add_record_subject(actor: &Actor, topic: &str, record: &str) -> Subject;
}

delegate! { [manage::teams]
    add_team(actor: &Actor, name: &str, email: &str) -> Team;
    change_team_mailbox(actor: &Actor, team: &str, email: &str);
    set_fallback(actor: &Actor, team: &str, fallback: Option<&str>) -> Team;
    set_member(actor: &Actor, team: &str, user: &str, role: Role);
    remove_member(actor: &Actor, team: &str, user: &str);
    rename_team(actor: &Actor, team: &str, name: &str) -> Team;
    merge_teams(actor: &Actor, from: &str, into: &str, is_confirmed: bool) -> Team;
    remove_team(actor: &Actor, name: &str);
}

delegate! { [manage::topics]
    add_topic(actor: &Actor, new: &NewTopic<'_>) -> Topic;
    centre_change(topic: &Topic) -> Option<CentreChange>;
    set_centre(actor: &Actor, topic: &str, centre: LinkRole) -> bool;
    answer_centre_change(actor: &Actor, topic: &str, team: &str, answer: SignOffAnswer, reason: &str);
    describe_topic(actor: &Actor, topic: &str, description: &str);
    remove_topic(actor: &Actor, topic: &str);
    deprecate_topic(actor: &Actor, name: &str, deprecation: Option<Deprecation<'_>>) -> Topic;
    archive_topic(actor: &Actor, name: &str, is_archived: bool);
    archive_shared_subject(actor: &Actor, name: &str, is_archived: bool);
    archive_several(actor: &Actor, topics: &[String], shared: &[String]);
    claims(topic: Option<&str>) -> Vec<Claim>;
    claim_topic(actor: &Actor, topic: &str, team: &str, reason: &str) -> Claim;
    grant_claim(actor: &Actor, id: ClaimId);
    decline_claim(actor: &Actor, id: ClaimId, reason: &str);
    assign_topic(actor: &Actor, topic: &str, team: &str);
}

delegate! { [manage::namespaces]
    set_namespace(actor: &Actor, new: &NewNamespace<'_>) -> Namespace;
    remove_namespace(actor: &Actor, prefix: &str, is_confirmed: bool);
}

delegate! { [manage::rules]
    set_rule(actor: &Actor, rule: &Rule, is_confirmed: bool);
    remove_rule(actor: &Actor, namespace: Option<&str>, kind: RuleKind, is_confirmed: bool);
    set_tag_reviewer(actor: &Actor, tag: &str, team: Option<&str>, is_confirmed: bool);
}

delegate! { [manage::setup_file]
    export_setup(actor: &Actor) -> Setup;
    apply_setup(actor: &Actor, wanted: &Setup, is_dry_run: bool, is_confirmed: bool) -> Applied;
}
