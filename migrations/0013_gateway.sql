-- Only Countersign should be able to reach its registry, so drift there alerts the superadmins.
ALTER TABLE environments ADD COLUMN is_gateway_only BIGINT NOT NULL DEFAULT 0;
ALTER TABLE drift ADD COLUMN awaits_alert BIGINT NOT NULL DEFAULT 0;

-- The token of the client whose registration filed it. The token may be gone.
ALTER TABLE requests ADD COLUMN gateway_token_id BIGINT;
CREATE INDEX requests_by_gateway_token ON requests (gateway_token_id, created_at)
    WHERE gateway_token_id IS NOT NULL;

CREATE INDEX versions_by_registry_id ON versions (environment_id, registry_id);

-- When a team's clients last asked the gateway for a version, as producers or as consumers.
CREATE TABLE schema_fetches (
    version_id BIGINT NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
    team_id BIGINT NOT NULL REFERENCES teams (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    fetched_at BIGINT NOT NULL,
    PRIMARY KEY (version_id, team_id, role)
);
