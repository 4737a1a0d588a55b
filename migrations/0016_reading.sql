-- Who reads each field of a subject's latest version. It holds while `source` describes what is there.
CREATE TABLE field_uses (
    subject_id BIGINT NOT NULL REFERENCES subjects (id) ON DELETE CASCADE,
    environment_id BIGINT NOT NULL REFERENCES environments (id) ON DELETE CASCADE,
    source TEXT NOT NULL,
    use_json TEXT NOT NULL,
    PRIMARY KEY (subject_id, environment_id)
);

-- How many requests were filed on the day that ends at `ends_at`. Those above the highest
-- `last_request_id` are not counted yet.
CREATE TABLE request_days (
    ends_at BIGINT PRIMARY KEY,
    requests BIGINT NOT NULL,
    last_request_id BIGINT NOT NULL
);
CREATE INDEX request_days_last ON request_days (last_request_id);

-- A link to one topic that is known to be accepted, so that the dashboard need not look at it.
ALTER TABLE links ADD COLUMN is_settled BIGINT NOT NULL DEFAULT 0;
UPDATE links SET is_settled = 1 WHERE topic_id IS NOT NULL AND id IN (SELECT link_id FROM acceptances);
CREATE INDEX links_unsettled ON links (is_settled, id) WHERE is_settled = 0 AND contract_json <> 'null';
DROP INDEX links_with_contract;

-- Reading a team counts its topics.
CREATE INDEX topics_in_use ON topics (team_id, archived_at);

-- With these columns, the Approvals badge is counted without reading a request's row.
DROP INDEX requests_for_owners;
CREATE INDEX requests_for_owners ON requests (state, awaits_owners, owners_id, id, round, change_set_id);
