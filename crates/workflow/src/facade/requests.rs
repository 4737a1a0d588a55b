//! Filing, reviewing and promoting requests.

use super::*;

delegate! { [requests::model]
    request(id: RequestId) -> Request;
    revision(request: RequestId, number: i64) -> Revision;
}

delegate! { [requests::model::change_set]
    change_set(id: ChangeSetId) -> ChangeSet;
}

delegate! { [requests::policy]
    open_emergencies(subject: Option<&str>) -> Vec<(Request, Vec<String>)>;
    reviewer_shortage(actor: &Actor, subject: &Subject, environment: &Environment)
        -> Option<String>;
}

delegate! { [requests::check]
    comparison_of_draft(draft: &Validated) -> Comparison;
    impact_of_draft(draft: &Validated) -> Vec<Impact>;
    impact_of_drafts(drafts: &[Validated]) -> Vec<Vec<Impact>>;
    data_contract_changes(id: RequestId, old: &Revision, new: &Revision) -> Vec<Change>;
    analysis(subject: &Subject, environment: &Environment, file: SchemaFile<'_>) -> Analysis;
    check_schema(subject: &str, environment: &str, file: SchemaFile<'_>) -> Checked;
}

delegate! { [requests::submit]
    submit_or_revise(actor: &Actor, new: &NewRequest<'_>) -> Submission;
    promote_once(actor: &Actor, new: &NewPromotion<'_>) -> Submission;
    validate_promotion(actor: &Actor, new: &NewPromotion<'_>) -> Validated;
    promote(actor: &Actor, new: &NewPromotion<'_>) -> Request;
    restoration(subject: &Subject, version: &Version) -> (String, References);
    restore(actor: &Actor, new: &NewRequest<'_>, number: i64) -> Request;
    validate_revision(actor: &Actor, id: RequestId, revised: Revised<'_>, force: Option<&str>)
        -> Validated;
    revise(actor: &Actor, id: RequestId, revised: Revised<'_>, force: Option<&str>,
        remarks: &str, started_from: Option<i64>) -> Request;
    validate_request(actor: &Actor, new: &NewRequest<'_>) -> Validated;
    submit(actor: &Actor, new: &NewRequest<'_>) -> Request;
    request_level(actor: &Actor, new: &NewSubjectOperation<'_>, level: Option<Level>) -> Request;
    request_deletion(actor: &Actor, new: &NewSubjectOperation<'_>, number: i64) -> Request;
    change_sets_to_join(actor: &Actor, request: &Request) -> Vec<ChangeSet>;
    add_to_change_set(actor: &Actor, id: RequestId, set: ChangeSetId) -> Request;
    remove_from_change_set(actor: &Actor, id: RequestId) -> Request;
    rename_change_set(actor: &Actor, id: ChangeSetId, title: &str);
    next_environments(set: &ChangeSet) -> Vec<Environment>;
    promotions_of_change_set(id: ChangeSetId) -> Vec<Request>;
    validate_change_set_promotion(actor: &Actor, id: ChangeSetId, new: &NewSetPromotion<'_>)
        -> Vec<Validated>;
    promote_change_set(actor: &Actor, id: ChangeSetId, new: &NewSetPromotion<'_>) -> SetSubmission;
}

delegate! { [requests::review]
    approve(actor: &Actor, id: RequestId, seen: Seen, comment: &str) -> Request;
    rebase(actor: &Actor, id: RequestId) -> Request;
    waive(actor: &Actor, id: RequestId, seen: Seen, rule: RuleKind, reason: &str) -> Request;
    comment(actor: &Actor, id: RequestId, path: Option<&str>, body: &str, read: Option<i64>) -> Request;
    reopen(actor: &Actor, id: RequestId) -> Request;
    comparison_in(review: &Review) -> Comparison;
    decline(actor: &Actor, id: RequestId, reason: &str, read: Option<i64>) -> Request;
    ask_for_changes(actor: &Actor, id: RequestId, reason: &str, read: Option<i64>) -> Request;
    withdraw(actor: &Actor, id: RequestId) -> Request;
    retry(actor: &Actor, id: RequestId) -> Request;
    review(id: RequestId) -> Review;
    refresh_pending(requests: &[Request]) -> Option<String>;
    decide_sign_off(actor: &Actor, id: RequestId, decision: SignOffDecision<'_>) -> Request;
    note_visit(actor: &Actor, request: &Request) -> Option<i64>;
    change_set_review(id: ChangeSetId) -> ChangeSetReview;
    approve_change_set(actor: &Actor, id: ChangeSetId, revision: i64, acknowledges: bool,
        comment: &str);
    ask_for_changes_to_change_set(actor: &Actor, id: ChangeSetId, reason: &str, read: Option<i64>);
    decline_change_set(actor: &Actor, id: ChangeSetId, reason: &str, read: Option<i64>);
    withdraw_change_set(actor: &Actor, id: ChangeSetId);
    retry_change_set(actor: &Actor, id: ChangeSetId);
    comment_on_change_set(actor: &Actor, id: ChangeSetId, body: &str, read: Option<i64>);
}

delegate! { [repository]
    draft_manifest(files: Vec<File>, team: Option<&str>) -> String;
    check_files(environment: &str, files: Vec<File>) -> CheckedFiles;
    submit_files(actor: &Actor, new: &NewChangeSet<'_>, files: Vec<File>) -> SubmittedFiles;
}

delegate! { [automation::promotions]
    promote_several(actor: &Actor, picks: Vec<Pick>, remarks: &str) -> Vec<(Pick, Outcome)>;
}

delegate! { [automation::reminders]
    send_reminders() -> usize;
}

delegate! { [automation::standards]
    standard_of(subject: &Subject) -> Option<String>;
    follow_standard(actor: &Actor, subject: &str, standard: Option<&str>);
}
