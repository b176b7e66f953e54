CREATE TABLE operators (
    id           TEXT COLLATE "C" PRIMARY KEY,
    name         TEXT NOT NULL,
    enrolled_at  BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    revoked_at   BIGINT
);
CREATE UNIQUE INDEX operators_hold_name ON operators (name) WHERE revoked_at IS NULL;

-- Apart from the nodes' invites, so that neither can stand for the other. A row goes when it is used.
CREATE TABLE operator_invites (
    digest     TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    created_by TEXT,
    expires_at BIGINT NOT NULL
);
