//! Our copy of the registries, and what its changes do to linked teams.

use super::*;

delegate! { [mirror::drift]
    count_drift_alike(actor: &Actor, drift: &Drift) -> usize;
    count_drift_to_answer(actor: &Actor, filter: &DriftFilter, newest: DriftId) -> usize;
    acknowledge_matching_drift(actor: &Actor, filter: &DriftFilter, newest: DriftId, note: &str)
        -> usize;
    acknowledge_drift(actor: &Actor, id: DriftId, note: &str, with_alike: bool) -> Drift;
    mark_drift_fixed(actor: &Actor, id: DriftId, note: &str) -> Drift;
    drift(id: DriftId) -> Drift;
    drifts(filter: &DriftFilter, paging: &Paging) -> Page<Drift>;
}

delegate! { [mirror::references]
    referable(from: &Subject, environment: &Environment) -> Vec<Referable>;
}

delegate! { [mirror::sync]
    latest_sync(environment: &Environment) -> Sync;
    latest_syncs() -> Vec<(Environment, Sync)>;
    sync_problems(environment: &Environment, paging: &Paging) -> Page<Problem>;
    start_sync(actor: &Actor, environment: &str) -> Sync;
    start_due_syncs() -> usize;
}

delegate! { [mirror::versions]
    compare_versions(subject: &Subject, old: &Version, new: &Version) -> Option<Explanation>;
    known_versions(subject: &Subject) -> Vec<(String, i64)>;
    version_even_if_deleted(subject: &Subject, environment: &str, number: i64) -> Version;
    version_by_id(id: VersionId) -> Version;
    version(subject: &Subject, environment: &str, number: i64) -> Version;
}

delegate! { [impact]
    used_by(subject: &Subject, environment: EnvironmentId) -> Vec<Subject>;
    explain_drift(drift: &Drift) -> Explained;
    impact_of_version(subject: &Subject, version: &Version) -> Vec<Impact>;
    field_use(topic: &Topic, environment: &Environment) -> FieldUse;
    use_of(subject: &Subject, environment: EnvironmentId, version: Option<Version>) -> FieldUse;
    contract_breaches(link: &Link) -> Vec<Breach>;
}

delegate! { [worker]
    run_due_jobs() -> usize;
}

delegate! { [impact::findings]
    topic_name_advice(topic: &str) -> Option<String>;
}
