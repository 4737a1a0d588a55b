-- The verdict as it was last assessed, for lists.
ALTER TABLE requests ADD COLUMN verdict_grade TEXT;
ALTER TABLE requests ADD COLUMN verdict_summary TEXT;
-- No counter gives a negative id.
INSERT INTO outbox (id, kind, target_id, attempts, run_at, created_at)
SELECT -id, 'verdict', id, 0, updated_at, updated_at FROM requests
WHERE state NOT IN ('published', 'declined', 'withdrawn');

-- The owners of a topic do not accept a link as its contract stands.
CREATE TABLE declined_links (
    link_id BIGINT NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    topic_id BIGINT NOT NULL REFERENCES topics (id) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    PRIMARY KEY (link_id, topic_id)
);
CREATE INDEX declined_links_topic ON declined_links (topic_id);
