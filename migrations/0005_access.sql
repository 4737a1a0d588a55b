ALTER TABLE api_tokens ADD COLUMN name TEXT NOT NULL DEFAULT 'From the command line';
ALTER TABLE api_tokens ADD COLUMN is_read_only BIGINT NOT NULL DEFAULT 0;
-- NULL is never, which only the command line gives.
ALTER TABLE api_tokens ADD COLUMN expires_at BIGINT;
-- With this it is a service token of that team, and `user_id` is its creator.
ALTER TABLE api_tokens ADD COLUMN team_id BIGINT REFERENCES teams (id);

ALTER TABLE revisions ADD COLUMN commit_url TEXT;
ALTER TABLE revisions ADD COLUMN service_team_id BIGINT REFERENCES teams (id);

-- Who a user is to an identity provider or a directory.
CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id BIGINT NOT NULL REFERENCES users (id),
    PRIMARY KEY (issuer, subject)
);
CREATE INDEX identities_user ON identities (user_id);

-- Such a link signs its user in, and sets no password.
ALTER TABLE one_time_links ADD COLUMN signs_in BIGINT NOT NULL DEFAULT 0;
