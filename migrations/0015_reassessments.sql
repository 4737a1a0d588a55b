-- An edit concerns more open requests than one transaction should take, and a job goes through them.
CREATE TABLE reassessments (
    id BIGINT PRIMARY KEY,
    environment_id BIGINT,
    topic TEXT,
    prefix TEXT,
    depth TEXT NOT NULL,
    -- Who made the edit, and a sentence for the timeline of each request that it releases.
    editor TEXT,
    what TEXT,
    last_request_id BIGINT NOT NULL
);
CREATE INDEX requests_open ON requests (id) WHERE state NOT IN ('published', 'declined', 'withdrawn');
