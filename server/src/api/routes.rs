//! Every route, in the groups and the order of the reference.

use super::table::Table;
use super::{
    account, assignments, audit, centre, change_sets, claims, clients, decisions, drift,
    environments, links, messages, notifications, overview, pipeline, promotions, repository,
    requests, rules, set_level_or_delete, shared, sign_off, sync, teams, topics, users, versions,
};

impl Table {
    pub fn filled() -> Self {
        let mut api = Self::default();
        for add in [
            requests_routes,
            reviewing_routes,
            change_sets_routes,
            promotions_routes,
            topics_routes,
            subjects_and_versions_routes,
            messages_routes,
            links_and_contracts_routes,
            import_and_drift_routes,
            rules_routes,
            teams_routes,
            your_account_routes,
            administration_routes,
        ] {
            add(&mut api);
        }
        api
    }
}

#[rustfmt::skip]
fn requests_routes(api: &mut Table) {
    api.group = "Requests";
    api.add("POST /checks", pipeline::check,
        "Check a schema against a registry and its consumers, and file nothing").only_reads();
    api.add("POST /submissions", pipeline::submit,
        "File or revise a request as needed, so that it is safe to repeat").proposes();
    api.add("POST /requests", requests::submit, "Request a schema").proposes();
    api.add("GET /requests", requests::list, "List requests, newest first")
        .filters(&["state", "topic", "subject", "environment", "team", "author", "mine"]);
    api.add("GET /requests/{id}", requests::read, "Read a request with all that a reviewer sees");
    api.add("POST /requests/{id}/revisions", requests::revise, "Revise a request").proposes();
    api.add("GET /requests/{id}/revisions/{number}", requests::revision, "Read one revision");
    api.add("POST /requests/{id}/withdraw", decisions::withdraw, "Withdraw your request")
        .proposes();
    api.add("POST /requests/{id}/comments", decisions::comment,
        "Comment on a request, or on one of its changes");
    api.add("POST /requests/{id}/reopen", decisions::reopen, "Take back a request for changes");
    api.add("POST /requests/{id}/retry", decisions::retry, "Try a failed push again");
    api.add("POST /requests/{id}/rebase", decisions::rebase,
        "Compare a request with the subject as it is now");
    api.add("POST /level-changes", set_level_or_delete::change_level, "Request another compatibility level");
    api.add("POST /deletions", set_level_or_delete::delete, "Request the deletion of a version");
    api.add("POST /restorations", set_level_or_delete::restore, "Request an old version's content again");
}

#[rustfmt::skip]
fn reviewing_routes(api: &mut Table) {
    api.group = "Reviewing";
    api.add("GET /approvals", overview::reviews, "List the requests that you could approve");
    api.add("GET /sign-offs", overview::sign_offs,
        "List the requests that wait for your team's sign-off");
    api.add("POST /requests/{id}/approve", decisions::approve, "Approve the revision that you read")
        ;
    api.add("POST /requests/{id}/request-changes", decisions::ask_for_changes, "Ask for changes");
    api.add("POST /requests/{id}/decline", decisions::decline, "Decline a request");
    api.add("POST /requests/{id}/waive", decisions::waive, "Waive a house rule that it breaks");
    api.add("POST /requests/{id}/sign-off", sign_off::sign_off,
        "Sign off for a team that it breaks");
    api.add("POST /requests/{id}/object", sign_off::object, "Object for a linked team");
    api.add("POST /requests/{id}/override", sign_off::overrule,
        "Go ahead without a team's sign-off");
    api.add("GET /emergencies", overview::emergencies,
        "List the emergencies that lower environments lag behind");
    api.add("GET /pace", overview::weekly_requests, "Count requests and the time to a decision, by week");
}

#[rustfmt::skip]
fn change_sets_routes(api: &mut Table) {
    api.group = "Change sets";
    api.add("POST /change-set-checks", repository::check,
        "Check a repository's files, and file nothing").only_reads();
    api.add("POST /change-sets", repository::submit,
        "File or revise a change set from a repository's files, so that it is safe to repeat").proposes();
    api.add("GET /change-sets/{id}", change_sets::read, "Read a change set with all its requests");
    api.add("POST /change-sets/{id}/approve", change_sets::approve,
        "Approve all of its requests that you may decide");
    api.add("POST /change-sets/{id}/request-changes", change_sets::ask_for_changes,
        "Ask for changes to all of its requests that you may decide");
    api.add("POST /change-sets/{id}/decline", change_sets::decline, "Decline a change set");
    api.add("POST /change-sets/{id}/withdraw", change_sets::withdraw, "Withdraw your change set")
        .proposes();
    api.add("POST /change-sets/{id}/retry", change_sets::retry, "Go on from the push that failed");
    api.add("POST /change-sets/{id}/comments", change_sets::comment, "Comment on a change set");
    api.add("PUT /change-sets/{id}/title", change_sets::rename, "Rename your change set");
    api.add("POST /change-sets/{id}/promote", change_sets::promote,
        "Request the promotion of a whole change set, so that it is safe to repeat").proposes();
    api.add("PUT /requests/{id}/change-set", change_sets::add_request,
        "Add your request to a change set");
    api.add("DELETE /requests/{id}/change-set", change_sets::remove_request,
        "Withdraw your request, and let its change set go on without it");
}

#[rustfmt::skip]
fn promotions_routes(api: &mut Table) {
    api.group = "Promotions";
    api.add("GET /matrix", promotions::matrix, "List subjects by environment, matched on content")
        .filters(&["q", "team", "state"]);
    api.add("POST /promotion-checks", pipeline::check_promotion,
        "Check a promotion, and file nothing").only_reads();
    api.add("POST /promotions", requests::promote, "Request a promotion").proposes();
    api.add("POST /promotion-submissions", pipeline::promote,
        "Request a promotion unless that is done, so that it is safe to repeat").proposes();
    api.add("POST /promotion-batches", promotions::promote_several,
        "Request several promotions, references first").proposes();
    api.add("GET /promotions", requests::list_promotions, "List promotions, newest first")
        .filters(&["state", "topic", "subject", "environment", "team", "mine"]);
    api.add("GET /promotions/{id}", requests::read, "Read a promotion");
}

#[rustfmt::skip]
fn topics_routes(api: &mut Table) {
    api.group = "Topics";
    api.add("GET /topics", topics::list, "List topics")
        .filters(&["q", "team", "environment", "lifecycle"]);
    api.add("GET /search", overview::search,
        "Find the first 25 matches of each kind").filters(&["q"]);
    api.add("GET /search/{kind}", overview::search_in, "List all matches of one kind")
        .filters(&["q"]);
    api.add("POST /topics", topics::add, "Add a topic");
    api.add("GET /topics/{topic}", topics::read, "Read a topic");
    api.add("DELETE /topics/{topic}", topics::remove, "Remove a topic that has no history");
    api.add("PUT /topics/{topic}/deprecation", topics::deprecate, "Deprecate a topic");
    api.add("DELETE /topics/{topic}/deprecation", topics::undeprecate, "Keep a topic in use");
    api.add("PUT /topics/{topic}/archive", topics::archive, "Archive a topic");
    api.add("DELETE /topics/{topic}/archive", topics::restore, "Restore an archived topic");
    api.add("GET /topics/{topic}/subjects", topics::subjects, "List the names of a topic's subjects");
    api.add("POST /topics/{topic}/subjects", topics::add_record, "Add a subject for one record");
    api.add("PUT /topics/{topic}/description", topics::describe, "Describe a topic");
    api.add("PUT /topics/{topic}/owner", topics::assign, "Assign a topic to a team");
    api.add("PUT /topics/{topic}/centre", centre::set, "Say which side defines the schema");
    api.add("POST /topics/{topic}/centre/sign-off", centre::sign_off,
        "Sign off for a team whose contract the switch drops");
    api.add("POST /topics/{topic}/centre/object", centre::object, "Object to the switch for a team");
    api.add("POST /topics/{topic}/centre/override", centre::overrule,
        "Switch without a team's sign-off");
    api.add("GET /topics/{topic}/history", audit::of_topic, "List a topic's audit entries");
    api.add("GET /topics/{topic}/field-use/{environment}", topics::field_use,
        "See which teams read which field");
    api.add("GET /topics/{topic}/clients", clients::of_topic,
        "List whose clients fetched a topic's schemas");
    api.add("PUT /topics/{topic}/watch", notifications::watch, "Watch a topic");
    api.add("DELETE /topics/{topic}/watch", notifications::unwatch, "Stop watching a topic");
    api.add("GET /topics/{topic}/claims", claims::list, "List a topic's open claims");
    api.add("POST /topics/{topic}/claims", claims::add, "Claim a topic for your team");
    api.add("GET /claims", claims::list_all, "List every open claim");
    api.add("POST /claims/{id}/grant", claims::grant, "Grant a claim");
    api.add("POST /claims/{id}/decline", claims::decline, "Decline a claim");
}

#[rustfmt::skip]
fn subjects_and_versions_routes(api: &mut Table) {
    api.group = "Subjects and versions";
    api.add("GET /shared-subjects", shared::list, "List shared subjects")
        .filters(&["q", "lifecycle"]);
    api.add("POST /shared-subjects", shared::add, "Add a shared subject");
    api.add("GET /shared-subjects/{subject}", shared::read,
        "Read a shared subject, and who uses it");
    api.add("DELETE /shared-subjects/{subject}", shared::remove,
        "Remove a shared subject that has no history");
    api.add("PUT /shared-subjects/{subject}/archive", shared::archive, "Archive a shared subject");
    api.add("DELETE /shared-subjects/{subject}/archive", shared::restore,
        "Restore an archived shared subject");
    api.add("PUT /shared-subjects/{subject}/description", shared::describe,
        "Describe a shared subject");
    api.add("PUT /shared-subjects/{subject}/owner", shared::assign,
        "Assign a shared subject to a team");
    api.add("GET /subjects/{subject}/standard", shared::standard,
        "Read which shared subject a subject follows");
    api.add("PUT /subjects/{subject}/standard", shared::follow, "Follow a shared subject, or none");
    api.add("GET /subjects/{subject}/history", audit::of_subject, "List a subject's audit entries");
    api.add("GET /subjects/{subject}/clients", clients::of_subject,
        "List whose clients fetched a subject's versions").filters(&["environment"]);
    api.add("GET /subjects/{subject}/versions", versions::list,
        "Read a subject's versions from the registries").filters(&["environment"]);
    api.add("GET /subjects/{subject}/versions/{environment}/{number}", versions::read,
        "Read a version with its fields");
    api.add("GET /subjects/{subject}/comparison", versions::compare,
        "Explain one version against another, each named as in DEV/3").filters(&["old", "new"]);
    api.add("GET /versions/{id}", versions::chain, "Read where a version came from and went");
}

#[rustfmt::skip]
fn messages_routes(api: &mut Table) {
    api.group = "Messages";
    api.add("POST /subjects/{subject}/versions/{environment}/{number}/test", messages::test_on_version,
        "Test a message against a version").only_reads();
    api.add("POST /requests/{id}/test", messages::test_on_request,
        "Test a message against a request").only_reads();
    api.add("POST /drafts", messages::draft, "Draft a schema from sample messages").only_reads();
}

#[rustfmt::skip]
fn links_and_contracts_routes(api: &mut Table) {
    api.group = "Links and contracts";
    api.add("GET /topics/{topic}/links", links::list, "List a topic's producers and consumers");
    api.add("POST /topics/{topic}/links", links::add, "Link a team to a topic").proposes();
    api.add("POST /prefixes/{prefix}/links", links::add_for_prefix,
        "Link a team to every topic under a prefix");
    api.add("GET /links-to-accept", links::to_accept,
        "List the links that wait for your teams");
    api.add("GET /links", links::list_all, "List links").filters(&["team"]);
    api.add("GET /links/{id}", links::read, "Read a link");
    api.add("DELETE /links/{id}", links::remove, "Remove a link").filters(&["confirm"]);
    api.add("PUT /links/{id}/contract", links::set_contract, "State a link's contract").proposes();
    api.add("DELETE /links/{id}/contract", links::remove_contract, "Remove a link's contract")
        .filters(&["revision", "confirm"]);
    api.add("POST /links/{id}/accept", links::accept, "Accept a link, so that changes wait for its team");
    api.add("POST /links/{id}/decline", links::decline, "Decline a link that is not accepted");
    api.add("POST /links/{id}/copy", links::copy, "Copy a link to the next environment");
}

#[rustfmt::skip]
fn import_and_drift_routes(api: &mut Table) {
    api.group = "Import and drift";
    api.add("POST /environments/{name}/sync", sync::start,
        "Import a registry, or look for drift in it");
    api.add("GET /environments/{name}/sync", sync::read,
        "Read the latest sync, and so the registry's health");
    api.add("GET /environments/{name}/sync/problems", sync::problems,
        "List what could not be read or parsed");
    api.add("GET /unowned", assignments::unowned, "List what has no owners").filters(&["q"]);
    api.add("POST /assignments", assignments::assign,
        "Assign owners and links, by prefix or from CSV");
    api.add("GET /drift", drift::list, "List drift, by default what is open")
        .filters(&["environment", "team", "subject", "prefix", "state"]);
    api.add("POST /drift-acknowledgements", drift::acknowledge_all,
        "Acknowledge all open drift that matches, and that you may answer");
    api.add("GET /drift/{id}", drift::read,
        "Read what a piece of drift changed, and whom it breaks");
    api.add("POST /drift/{id}/acknowledge", drift::acknowledge, "Acknowledge drift");
    api.add("POST /drift/{id}/fixed", drift::mark_fixed,
        "Mark drift as put right by a later version");
}

#[rustfmt::skip]
fn rules_routes(api: &mut Table) {
    api.group = "Rules and tags";
    api.add("GET /namespaces", rules::namespaces, "List namespaces");
    api.add("PUT /namespaces/{prefix}", rules::set_namespace,
        "Add a namespace, move it to another team or change its mode");
    api.add("DELETE /namespaces/{prefix}", rules::remove_namespace,
        "Remove a namespace with its rules").filters(&["confirm"]);
    api.add("GET /rules", rules::rules, "List the house rules");
    api.add("PUT /rules/{kind}", rules::set_rule, "Set a house rule, for all or for a namespace");
    api.add("DELETE /rules/{kind}", rules::remove_rule, "Remove a house rule")
        .filters(&["namespace", "confirm"]);
    api.add("GET /tags", rules::tags, "List the tags, each with the team that must approve");
    api.add("PUT /tags/{tag}", rules::set_tag, "Name the team that must approve for a tag, or none");
    api.add("GET /tagged-fields", rules::tagged_fields, "List where each tag is")
        .filters(&["tag", "environment", "team"]);
    api.add("GET /tagged-fields/export", rules::export_tagged_fields, "Export that list as CSV")
        .filters(&["tag", "environment", "team"]);
}

#[rustfmt::skip]
fn teams_routes(api: &mut Table) {
    api.group = "Teams";
    api.add("GET /teams", teams::list, "List teams");
    api.add("POST /teams", teams::add, "Add a team");
    api.add("GET /teams/{team}", teams::read, "Read a team");
    api.add("DELETE /teams/{team}", teams::remove, "Remove a team that nothing depends on");
    api.add("PUT /teams/{team}/name", teams::rename, "Rename a team");
    api.add("POST /teams/{team}/merge", teams::merge, "Merge a team into another");
    api.add("PUT /teams/{team}/mailbox", teams::set_mailbox, "Set a team's mailbox, or none");
    api.add("PUT /teams/{team}/fallback", teams::set_fallback,
        "Name the team that can review in its place, or none");
    api.add("GET /teams/{team}/members", teams::members, "List a team's members");
    api.add("PUT /teams/{team}/members/{user}", teams::set_member,
        "Add a member, or change their role");
    api.add("DELETE /teams/{team}/members/{user}", teams::remove_member, "Remove a member");
    api.add("GET /teams/{team}/webhooks", notifications::webhooks, "List a team's webhooks");
    api.add("POST /teams/{team}/webhooks", notifications::add_webhook, "Add a webhook");
    api.add("DELETE /webhooks/{id}", notifications::remove_webhook, "Remove a webhook");
    api.add("POST /webhooks/{id}/test", notifications::test_webhook, "Send a test to a webhook");
    api.add("GET /teams/{team}/deliveries", notifications::deliveries,
        "List what was sent to a team's webhooks");
    api.add("POST /deliveries/{id}/redeliver", notifications::redeliver, "Send a delivery again");
}

#[rustfmt::skip]
fn your_account_routes(api: &mut Table) {
    api.group = "Your account";
    api.add("GET /me", account::me, "Read whom the token acts as");
    api.add("PUT /me/password", account::change_password,
        "Change your password, which ends your sessions");
    api.add("GET /me/sessions", account::sessions, "List your sessions").reads_own();
    api.add("DELETE /me/sessions/{id}", account::revoke_session, "End a session");
    api.add("GET /tokens", account::tokens, "List your tokens, or a team's service tokens")
        .reads_own().filters(&["team"]);
    api.add("POST /tokens", account::create_token, "Make a token, or a team's service token");
    api.add("DELETE /tokens/{id}", account::revoke_token, "Revoke a token");
    api.add("GET /inbox", notifications::inbox, "List your notifications").reads_own();
    api.add("POST /inbox/read", notifications::mark_read, "Mark them all as read");
    api.add("GET /preferences", notifications::preferences, "Read where you hear of what").reads_own();
    api.add("PUT /preferences", notifications::set_preferences, "Choose where you hear of what");
}

#[rustfmt::skip]
fn administration_routes(api: &mut Table) {
    api.group = "Administration";
    api.add("GET /environments", environments::list, "List environments, in the order of promotion")
        ;
    api.add("POST /environments", environments::add, "Add an environment");
    api.add("GET /environments/{name}", environments::read, "Read an environment");
    api.add("PUT /environments/{name}", environments::change,
        "Change an environment. Secrets and certificates that are left out stay");
    api.add("DELETE /environments/{name}", environments::remove,
        "Remove an environment that was never used");
    api.add("PUT /environments/{name}/policy", environments::set_policy,
        "Set an environment's policy");
    api.add("POST /connection-tests", environments::test,
        "Try an environment's settings without saving them");
    api.add("GET /users", users::list, "List users").filters(&["q"]);
    api.add("POST /users", users::invite, "Invite a user");
    api.add("GET /users/{name}", users::read, "Read a user");
    api.add("PUT /users/{name}", users::change, "Change or deactivate a user");
    api.add("POST /users/{name}/password-link", users::send_password_link,
        "Send a user a link to choose a password");
    api.add("POST /users/{name}/sign-out", users::sign_out, "End a user's sessions and tokens");
    api.add("GET /mails", notifications::mails, "List mail with its delivery state")
        .filters(&["state"]);
    api.add("GET /mails/{id}", notifications::mail, "Read a mail");
    api.add("POST /mails/{id}/send", notifications::send_mail_again, "Send a mail again");
    api.add("GET /pause", super::pause::read,
        "Read whether pushes, mail and webhooks are paused after a restore, and what waits");
    api.add("POST /resume", super::pause::resume, "Resume pushes, mail and webhooks after a restore");
    api.add("GET /setup", rules::export, "Read the set-up, without secrets");
    api.add("POST /setup", rules::apply, "Make the set-up match a document");
    api.add("GET /audit/changes", audit::published_changes,
        "List published changes, with their authors, approvers, sign-offs and overrides")
        .filters(&["team", "subject", "environment", "from", "to"]);
    api.add("GET /audit/changes/export", audit::export_published_changes, "Export that list as CSV")
        .filters(&["team", "subject", "environment", "from", "to"]);
    api.add("GET /audit", audit::list, "List audit entries, newest first")
        .filters(&["actor", "area", "team", "subject", "environment", "from", "to", "q"]);
    api.add("GET /audit/export", audit::export, "Export audit entries as csv or jsonl")
        .filters(&["format", "actor", "area", "team", "subject", "environment", "from", "to", "q"]);
}
