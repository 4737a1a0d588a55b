-- With these, the dashboard's charts are read from indexes alone.
CREATE INDEX requests_filed ON requests (created_at, id);
DROP INDEX requests_created;
CREATE INDEX timeline_decisions ON timeline (request_id, created_at, kind)
    WHERE kind IN ('approved', 'declined', 'changes_requested');
