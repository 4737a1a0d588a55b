-- One script for SQLite and PostgreSQL, so only TEXT and BIGINT. Times are milliseconds since
-- 1970 in UTC, and flags are 0 or 1. SQLite cannot relax a column later, so those that the model
-- allows to be empty are nullable here even where today's code always fills them.

-- The engines spell auto-increment differently, so ids come from here.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE users (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT,
    access TEXT NOT NULL,
    active BIGINT NOT NULL,
    password_hash TEXT,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_name ON users (LOWER(name));

CREATE TABLE sessions (
    id BIGINT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES users (id),
    browser TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_user ON sessions (user_id);

CREATE TABLE api_tokens (
    id BIGINT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES users (id),
    created_at BIGINT NOT NULL
);

-- With a user, a link to set their password. Without, the link to set up the installation.
CREATE TABLE one_time_links (
    token_hash TEXT PRIMARY KEY,
    user_id BIGINT REFERENCES users (id),
    expires_at BIGINT NOT NULL
);

CREATE TABLE attempts (
    key_hash TEXT PRIMARY KEY,
    tries BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE teams (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    -- In lower case. The engines disagree on LOWER() outside ASCII.
    name_key TEXT NOT NULL,
    email TEXT
);
CREATE UNIQUE INDEX teams_name ON teams (name_key);

CREATE TABLE members (
    team_id BIGINT NOT NULL REFERENCES teams (id),
    user_id BIGINT NOT NULL REFERENCES users (id),
    role TEXT NOT NULL,
    PRIMARY KEY (team_id, user_id)
);
CREATE INDEX members_user ON members (user_id);

CREATE TABLE environments (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    registry_kind TEXT NOT NULL,
    registry_url TEXT NOT NULL,
    subject_prefix TEXT NOT NULL,
    sealed_credentials TEXT,
    parent_id BIGINT REFERENCES environments (id),
    -- NULL means only when it has no parent.
    direct_requests BIGINT
);
CREATE UNIQUE INDEX environments_registry ON environments (registry_url, subject_prefix);
CREATE UNIQUE INDEX environments_name ON environments (LOWER(name));

CREATE TABLE topics (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    team_id BIGINT REFERENCES teams (id),
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX topics_team ON topics (team_id, name);

CREATE TABLE subjects (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    topic_id BIGINT REFERENCES topics (id) ON DELETE CASCADE,
    -- By a superadmin, as opposed to taken by a member.
    assigned BIGINT NOT NULL
);
CREATE INDEX subjects_topic ON subjects (topic_id);

CREATE TABLE links (
    id BIGINT PRIMARY KEY,
    topic_id BIGINT REFERENCES topics (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX links_once ON links (topic_id, environment_id, team_id, role);

-- That a subject has been read from a registry, after which an unknown version is drift.
CREATE TABLE baselines (
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    registry_address TEXT NOT NULL,
    level TEXT,
    PRIMARY KEY (subject_id, environment_id)
);

CREATE TABLE versions (
    id BIGINT PRIMARY KEY,
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    registry_id BIGINT,
    format TEXT NOT NULL,
    -- The submitted text where there is one, and otherwise the registry's.
    schema_text TEXT NOT NULL,
    references_json TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    -- Of the registry's reprint, to recognise the version when it is read again.
    stored_fingerprint TEXT NOT NULL,
    origin TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    gone_at BIGINT
);
CREATE INDEX versions_subject ON versions (subject_id, environment_id, number);
CREATE UNIQUE INDEX versions_live ON versions (subject_id, environment_id, number)
    WHERE gone_at IS NULL;

CREATE TABLE requests (
    id BIGINT PRIMARY KEY,
    subject_id BIGINT NOT NULL REFERENCES subjects (id),
    environment_id BIGINT NOT NULL REFERENCES environments (id),
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Why it is in that state: a reviewer's reason, or what holds up the push.
    state_reason TEXT,
    requester_id BIGINT NOT NULL REFERENCES users (id),
    revision BIGINT NOT NULL,
    -- What the reviewers are shown. `round` counts up each time this changes.
    round BIGINT NOT NULL,
    base_version_id BIGINT REFERENCES versions (id),
    registry_address TEXT NOT NULL,
    level TEXT,
    objections_json TEXT NOT NULL,
    explanation_json TEXT NOT NULL,
    -- A push of this round was sent, and the registry did not say no.
    maybe_landed BIGINT NOT NULL DEFAULT 0,
    published_version_id BIGINT REFERENCES versions (id),
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX requests_one_open ON requests (subject_id, environment_id)
    WHERE state NOT IN ('published', 'declined', 'withdrawn');
CREATE INDEX requests_state ON requests (state, id);
CREATE INDEX requests_subject ON requests (subject_id, id);
CREATE INDEX requests_published ON requests (published_version_id);

CREATE TABLE revisions (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    number BIGINT NOT NULL,
    author_id BIGINT NOT NULL REFERENCES users (id),
    format TEXT,
    schema_text TEXT,
    fingerprint TEXT,
    remarks TEXT NOT NULL,
    -- For a promotion, the version that it carries.
    source_version_id BIGINT REFERENCES versions (id),
    created_at BIGINT NOT NULL,
    PRIMARY KEY (request_id, number)
);
CREATE INDEX revisions_author ON revisions (author_id, request_id);

CREATE TABLE approvals (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    round BIGINT NOT NULL,
    user_id BIGINT NOT NULL REFERENCES users (id),
    team_id BIGINT NOT NULL REFERENCES teams (id),
    revision BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (request_id, round, user_id, team_id)
);

CREATE TABLE timeline (
    id BIGINT PRIMARY KEY,
    request_id BIGINT NOT NULL REFERENCES requests (id),
    kind TEXT NOT NULL,
    user_id BIGINT REFERENCES users (id),
    revision BIGINT NOT NULL,
    body TEXT NOT NULL,
    -- For a comment on one change, that change's path.
    path TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX timeline_request ON timeline (request_id, id);

-- The revisions that each user has had before their eyes.
CREATE TABLE visits (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    user_id BIGINT NOT NULL REFERENCES users (id),
    revision BIGINT NOT NULL,
    PRIMARY KEY (request_id, user_id, revision)
);

-- Names, not ids, so that an entry reads the same whatever is later changed or removed.
CREATE TABLE audit (
    id BIGINT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL,
    team TEXT,
    topic TEXT,
    subject TEXT,
    environment TEXT,
    request_id BIGINT
);
CREATE INDEX audit_topic ON audit (topic, id);

CREATE TABLE notifications (
    id BIGINT PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES users (id),
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    path TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    read_at BIGINT
);
CREATE INDEX notifications_user ON notifications (user_id, id);
CREATE INDEX notifications_unread ON notifications (user_id) WHERE read_at IS NULL;

CREATE TABLE mails (
    id BIGINT PRIMARY KEY,
    message_id TEXT NOT NULL,
    recipient TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    link_label TEXT NOT NULL,
    -- A one-time link is a secret, so it goes into `sealed_path` and `path` stays empty.
    path TEXT,
    sealed_path TEXT,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    last_error TEXT,
    created_at BIGINT NOT NULL,
    sent_at BIGINT
);

-- Work for the worker. A claim sets `lease`, and moves `run_at` to when the claim lapses.
CREATE TABLE outbox (
    id BIGINT PRIMARY KEY,
    kind TEXT NOT NULL,
    target_id BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    run_at BIGINT NOT NULL,
    lease TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX outbox_due ON outbox (kind, run_at);
