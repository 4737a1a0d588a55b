-- A link covers one topic, or with no topic all whose names start with `prefix`.
ALTER TABLE links ADD COLUMN prefix TEXT;
ALTER TABLE links ADD COLUMN contract_json TEXT NOT NULL DEFAULT 'null';
CREATE UNIQUE INDEX links_prefix_once ON links (environment_id, prefix, team_id, role)
    WHERE prefix IS NOT NULL;

-- By topic, since those under one prefix may have different owners.
CREATE TABLE acceptances (
    link_id BIGINT NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    topic_id BIGINT NOT NULL REFERENCES topics (id) ON DELETE CASCADE,
    PRIMARY KEY (link_id, topic_id)
);

-- The side that dictates the schema. The other side is the one that a change can break.
ALTER TABLE topics ADD COLUMN centre TEXT NOT NULL DEFAULT 'producer';

ALTER TABLE teams ADD COLUMN fallback_team_id BIGINT REFERENCES teams (id);

ALTER TABLE environments ADD COLUMN approvals BIGINT NOT NULL DEFAULT 1;
-- NULL means the same as `approvals`, and at least one.
ALTER TABLE environments ADD COLUMN breaking_approvals BIGINT;
ALTER TABLE environments ADD COLUMN further_team_id BIGINT REFERENCES teams (id);
ALTER TABLE environments ADD COLUMN sign_off BIGINT NOT NULL DEFAULT 1;
ALTER TABLE environments ADD COLUMN allows_force BIGINT NOT NULL DEFAULT 1;
ALTER TABLE environments ADD COLUMN allows_emergencies BIGINT NOT NULL DEFAULT 0;

-- Also the reason for a deletion or a weaker level.
ALTER TABLE revisions ADD COLUMN force_reason TEXT;
ALTER TABLE requests ADD COLUMN emergency_reason TEXT;
ALTER TABLE requests ADD COLUMN target_level TEXT;
ALTER TABLE requests ADD COLUMN target_is_inherited BIGINT NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN target_version_id BIGINT REFERENCES versions (id);
-- A deleted version that it is explained against, in place of its base.
ALTER TABLE requests ADD COLUMN compared_version_id BIGINT REFERENCES versions (id);
-- Whose queue it is in. The policy is worked out afresh for every decision.
ALTER TABLE requests ADD COLUMN awaits_owners BIGINT NOT NULL DEFAULT 1;
ALTER TABLE requests ADD COLUMN awaits_further BIGINT NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN reminded_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX requests_created ON requests (created_at);
CREATE INDEX requests_emergencies ON requests (id) WHERE emergency_reason IS NOT NULL;

-- What a request does to each linked team. It follows the links until the request closes.
CREATE TABLE impacts (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    team_id BIGINT NOT NULL REFERENCES teams (id),
    role TEXT NOT NULL,
    status TEXT NOT NULL,
    breaches_json TEXT NOT NULL,
    -- Whether the team is on the side that a change can break.
    is_exposed BIGINT NOT NULL,
    -- Whether a link that breaks has been accepted.
    binds BIGINT NOT NULL,
    awaits BIGINT NOT NULL DEFAULT 0,
    -- Rises with each piece of news, so that the team is told of each once.
    told BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (request_id, team_id)
);
CREATE INDEX impacts_awaited ON impacts (team_id) WHERE awaits = 1;
INSERT INTO impacts (request_id, team_id, role, status, breaches_json, is_exposed, binds)
SELECT r.id, l.team_id, MIN(l.role), 'unknown', '[]',
       CASE WHEN MIN(l.role) = 'consumer' THEN 1 ELSE 0 END, 0
FROM requests r JOIN subjects s ON s.id = r.subject_id
JOIN links l ON l.topic_id = s.topic_id AND l.environment_id = r.environment_id
GROUP BY r.id, l.team_id;

-- The last word for one team on one revision: its sign-off or objection, or the owners' override.
CREATE TABLE sign_offs (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    revision BIGINT NOT NULL,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    word TEXT NOT NULL,
    user_id BIGINT NOT NULL REFERENCES users (id),
    reason TEXT NOT NULL,
    PRIMARY KEY (request_id, revision, team_id)
);

-- The teams that a round's approvers knew it to break, and that could not hold it up.
CREATE TABLE acknowledgements (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    round BIGINT NOT NULL,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    PRIMARY KEY (request_id, round, team_id)
);

-- Written before a subject's level is lifted, and deleted once it is back. NULL is "inherited".
CREATE TABLE lifts (
    request_id BIGINT PRIMARY KEY REFERENCES requests (id),
    level TEXT,
    alerted BIGINT NOT NULL DEFAULT 0
);

-- A team's open wish to own a topic.
CREATE TABLE claims (
    id BIGINT PRIMARY KEY,
    topic_id BIGINT NOT NULL REFERENCES topics (id) ON DELETE CASCADE,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    user_id BIGINT NOT NULL REFERENCES users (id),
    reason TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX claims_once ON claims (topic_id, team_id);

CREATE TABLE watches (
    topic_id BIGINT NOT NULL REFERENCES topics (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users (id),
    PRIMARY KEY (topic_id, user_id)
);

-- Without a row, a user gets that category in the inbox and by mail.
CREATE TABLE preferences (
    user_id BIGINT NOT NULL REFERENCES users (id),
    category TEXT NOT NULL,
    channel TEXT NOT NULL,
    PRIMARY KEY (user_id, category)
);

CREATE TABLE webhooks (
    id BIGINT PRIMARY KEY,
    team_id BIGINT NOT NULL REFERENCES teams (id),
    kind TEXT NOT NULL,
    -- A chat's address is itself a credential, so only its host is kept in the clear.
    host TEXT NOT NULL,
    sealed_url TEXT NOT NULL,
    sealed_secret TEXT NOT NULL
);
CREATE INDEX webhooks_team ON webhooks (team_id);

CREATE TABLE deliveries (
    id BIGINT PRIMARY KEY,
    webhook_id BIGINT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    title TEXT NOT NULL,
    payload TEXT NOT NULL,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    answer TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX deliveries_webhook ON deliveries (webhook_id, id);
