-- Whose queue a pending request is in. It follows the subject's owners while the request is open.
ALTER TABLE requests ADD COLUMN owners_id BIGINT;
UPDATE requests SET owners_id = (
    SELECT COALESCE(t.team_id, s.team_id) FROM subjects s LEFT JOIN topics t ON t.id = s.topic_id
    WHERE s.id = requests.subject_id)
WHERE state NOT IN ('published', 'declined', 'withdrawn');
CREATE INDEX requests_for_owners ON requests (state, awaits_owners, owners_id, id);
CREATE INDEX requests_for_further_team ON requests (state, awaits_further, environment_id, id);

CREATE INDEX teams_fallback ON teams (fallback_team_id);
CREATE INDEX subjects_shared ON subjects (topic_id, name);
DROP INDEX subjects_topic;
CREATE INDEX links_with_contract ON links (topic_id, id) WHERE contract_json <> 'null';
CREATE INDEX acceptances_topic ON acceptances (topic_id);
CREATE INDEX notifications_unread_path ON notifications (user_id, read_at, path)
    WHERE read_at IS NULL;
DROP INDEX notifications_unread;
CREATE INDEX audit_actor ON audit (LOWER(actor), id);
CREATE INDEX audit_team ON audit (team, id);
CREATE INDEX drift_state ON drift (state, id);
CREATE INDEX mails_state ON mails (state, id);

-- What quick search finds. It is made from names and schemas, for each subject that is marked.
CREATE TABLE search_words (
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    is_field BIGINT NOT NULL,
    word TEXT NOT NULL,
    -- A field's path.
    path TEXT NOT NULL
);
CREATE INDEX search_words_word ON search_words (is_field, word, subject_id);
CREATE INDEX search_words_subject ON search_words (subject_id);
-- Counts its changes, and is negative once the last of them is indexed.
ALTER TABLE subjects ADD COLUMN unindexed BIGINT NOT NULL DEFAULT 1;
CREATE INDEX subjects_unindexed ON subjects (id) WHERE unindexed > 0;
