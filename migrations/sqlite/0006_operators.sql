CREATE TABLE operators (
    id           TEXT PRIMARY KEY NOT NULL,
    name         TEXT NOT NULL,
    enrolled_at  INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    revoked_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX operators_hold_name ON operators (name) WHERE revoked_at IS NULL;

-- Apart from the nodes' invites, so that neither can stand for the other. A row goes when it is used.
CREATE TABLE operator_invites (
    digest     TEXT PRIMARY KEY NOT NULL,
    name       TEXT NOT NULL,
    created_by TEXT,
    expires_at INTEGER NOT NULL
) STRICT;
