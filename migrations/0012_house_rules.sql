-- Topics and shared subjects whose names start with `prefix` belong to this team.
CREATE TABLE namespaces (
    id BIGINT PRIMARY KEY,
    prefix TEXT NOT NULL UNIQUE,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    mode TEXT NOT NULL
);

-- Without a namespace, a rule is for all.
CREATE TABLE rules (
    namespace_id BIGINT REFERENCES namespaces (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    enforcement TEXT NOT NULL
);
CREATE UNIQUE INDEX rules_once ON rules (COALESCE(namespace_id, 0), kind);

-- The team that must approve changes to fields with a tag. Tags are stored in upper case.
CREATE TABLE tag_reviewers (
    tag TEXT PRIMARY KEY,
    team_id BIGINT NOT NULL REFERENCES teams (id)
);

-- The rules that this round breaks, and the tagged fields that it changes.
ALTER TABLE requests ADD COLUMN findings_json TEXT NOT NULL DEFAULT '{}';

CREATE TABLE waivers (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    round BIGINT NOT NULL,
    rule TEXT NOT NULL,
    user_id BIGINT NOT NULL REFERENCES users (id),
    reason TEXT NOT NULL,
    PRIMARY KEY (request_id, round, rule)
);

-- The teams that must approve a request because of its tagged fields.
CREATE TABLE tag_reviews (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    team_id BIGINT NOT NULL REFERENCES teams (id),
    tags TEXT NOT NULL,
    awaits BIGINT NOT NULL,
    PRIMARY KEY (request_id, team_id)
);
CREATE INDEX tag_reviews_awaited ON tag_reviews (team_id) WHERE awaits = 1;

-- The tagged fields of each latest version. It is filled together with `search_words`.
CREATE TABLE tagged_fields (
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    tag TEXT NOT NULL,
    path TEXT NOT NULL
);
CREATE INDEX tagged_fields_tag ON tagged_fields (tag, subject_id);
CREATE INDEX tagged_fields_subject ON tagged_fields (subject_id);
UPDATE subjects SET unindexed = ABS(unindexed) + 1;

-- A topic with this date is deprecated, and may be archived from then on.
ALTER TABLE topics ADD COLUMN sunset_at BIGINT;
ALTER TABLE topics ADD COLUMN successor_id BIGINT REFERENCES topics (id) ON DELETE SET NULL;
ALTER TABLE topics ADD COLUMN archived_at BIGINT;
CREATE INDEX topics_successor ON topics (successor_id) WHERE successor_id IS NOT NULL;
-- For a shared subject. A topic's subjects are archived with it.
ALTER TABLE subjects ADD COLUMN archived_at BIGINT;

-- A removed team keeps its row for the requests that name it. Its `name_key` is then a slash and its
-- id, which no name can be.
ALTER TABLE teams ADD COLUMN removed_at BIGINT;

-- What a team was called before it was renamed, or before others were merged into it.
CREATE TABLE former_team_names (
    name_key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    team_id BIGINT NOT NULL REFERENCES teams (id)
);
