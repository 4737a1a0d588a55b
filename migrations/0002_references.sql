-- A shared subject has no topic, and so has owners and a description of its own.
ALTER TABLE subjects ADD COLUMN team_id BIGINT REFERENCES teams (id);
ALTER TABLE subjects ADD COLUMN description TEXT NOT NULL DEFAULT '';

-- The shared subject that a topic's subject follows as its standard.
ALTER TABLE subjects ADD COLUMN standard_id BIGINT REFERENCES subjects (id);
CREATE INDEX subjects_standard ON subjects (standard_id);

-- Every topic has a key subject, used or not.
INSERT INTO subjects (id, name, topic_id, assigned)
SELECT s.id + c.value, t.name || '-key', s.topic_id, s.assigned
FROM subjects s JOIN topics t ON t.id = s.topic_id JOIN counters c ON c.name = 'subjects';
UPDATE counters SET value = 2 * value WHERE name = 'subjects';

-- The texts that the references led to, so that a schema can be read without its registry.
ALTER TABLE versions ADD COLUMN imports_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE revisions ADD COLUMN references_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE revisions ADD COLUMN imports_json TEXT NOT NULL DEFAULT '[]';
CREATE INDEX versions_referring ON versions (environment_id) WHERE references_json <> '[]';

-- A standard's version for which no request has been filed yet on a subject that follows it.
CREATE TABLE rollouts (
    id BIGINT PRIMARY KEY,
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    version_id BIGINT NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
    requester_id BIGINT NOT NULL REFERENCES users (id),
    -- Why the last try filed nothing.
    trouble TEXT
);
CREATE UNIQUE INDEX rollouts_once ON rollouts (subject_id, environment_id);

CREATE INDEX audit_subject ON audit (subject, id);

-- Whoever wrote a revision of a request, or the standard's version that it carries.
CREATE TABLE authors (
    request_id BIGINT NOT NULL REFERENCES requests (id),
    user_id BIGINT NOT NULL REFERENCES users (id),
    PRIMARY KEY (request_id, user_id)
);
CREATE INDEX authors_user ON authors (user_id, request_id);
INSERT INTO authors (request_id, user_id) SELECT DISTINCT request_id, author_id FROM revisions;
