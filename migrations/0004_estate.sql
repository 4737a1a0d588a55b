-- A private CA, a client certificate and extra headers.
ALTER TABLE environments ADD COLUMN sealed_transport TEXT;
-- The registry that a sync has listed in full, after which an unknown subject there is drift.
ALTER TABLE environments ADD COLUMN baseline_address TEXT;

-- Pub/Sub's name for a version.
ALTER TABLE versions ADD COLUMN revision_id TEXT;
-- Why its text cannot be analysed.
ALTER TABLE versions ADD COLUMN trouble TEXT;
CREATE INDEX versions_troubled ON versions (environment_id, id) WHERE trouble IS NOT NULL;
CREATE INDEX revisions_source ON revisions (source_version_id);

-- Each environment's latest sync.
CREATE TABLE syncs (
    environment_id BIGINT PRIMARY KEY REFERENCES environments (id) ON DELETE CASCADE,
    state TEXT NOT NULL,
    -- NULL for a scheduled one.
    started_by TEXT,
    registry_address TEXT NOT NULL,
    -- The last subject that is stored. They are read in order of name.
    last_subject TEXT NOT NULL,
    total BIGINT NOT NULL,
    done BIGINT NOT NULL,
    subjects BIGINT NOT NULL,
    versions BIGINT NOT NULL,
    listing_millis BIGINT,
    error TEXT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    -- Of this one or an earlier one.
    succeeded_at BIGINT,
    alerted BIGINT NOT NULL DEFAULT 0
);

-- The subjects that it could not read.
CREATE TABLE sync_problems (
    id BIGINT PRIMARY KEY,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,
    problem TEXT NOT NULL
);

-- A change in a registry that no request made.
CREATE TABLE drift (
    id BIGINT PRIMARY KEY,
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    version_id BIGINT REFERENCES versions (id) ON DELETE CASCADE,
    level_before TEXT,
    level_after TEXT,
    state TEXT NOT NULL,
    told BIGINT NOT NULL,
    found_at BIGINT NOT NULL,
    closed_by BIGINT REFERENCES users (id),
    closed_at BIGINT,
    note TEXT
);
CREATE INDEX drift_open ON drift (subject_id, environment_id) WHERE state = 'open';
CREATE INDEX drift_version ON drift (version_id);
INSERT INTO drift (id, subject_id, environment_id, kind, version_id, state, told, found_at)
SELECT id, subject_id, environment_id, 'added', id, 'open', 1, seen_at FROM versions
WHERE origin = 'drift' AND gone_at IS NULL;
INSERT INTO counters (name, value) SELECT 'drift', COALESCE(MAX(id), 0) FROM drift;

-- A promotion that is filed once the request for something that it refers to is published.
CREATE TABLE queued_promotions (
    id BIGINT PRIMARY KEY,
    version_id BIGINT NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    requester_id BIGINT NOT NULL REFERENCES users (id),
    remarks TEXT NOT NULL,
    awaited_id BIGINT NOT NULL REFERENCES requests (id)
);
CREATE UNIQUE INDEX queued_promotions_once ON queued_promotions (version_id, environment_id);
CREATE INDEX queued_promotions_awaited ON queued_promotions (awaited_id);

-- For a request that another tool decided, its name there.
ALTER TABLE requests ADD COLUMN imported_as TEXT;
CREATE UNIQUE INDEX requests_imported ON requests (imported_as) WHERE imported_as IS NOT NULL;
