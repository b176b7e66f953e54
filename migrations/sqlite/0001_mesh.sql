-- Times are milliseconds since 1970. Lists and offers are JSON. Flags are 0 or 1.

CREATE TABLE nodes (
    id            TEXT PRIMARY KEY NOT NULL,
    public_key    TEXT NOT NULL,
    name          TEXT NOT NULL,
    -- The name in lower case.
    name_key      TEXT NOT NULL,
    approved      TEXT NOT NULL,
    tags          TEXT NOT NULL DEFAULT '[]',
    offer         TEXT NOT NULL,
    address       TEXT NOT NULL,
    system        TEXT NOT NULL,
    version       TEXT NOT NULL,
    paired_at     INTEGER NOT NULL,
    last_seen_at  INTEGER NOT NULL,
    revoked_at    INTEGER,
    revoke_reason TEXT
) STRICT;
CREATE INDEX nodes_by_name ON nodes (name_key);
-- Revoking a node frees its name.
CREATE UNIQUE INDEX nodes_hold_name ON nodes (name_key) WHERE revoked_at IS NULL;

-- What a request shows never changes after it is filed.
CREATE TABLE pairings (
    seq          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    code         TEXT NOT NULL UNIQUE,
    -- 'node' for a new key, 'capabilities' for a paired one that offers more.
    kind         TEXT NOT NULL,
    node_id      TEXT NOT NULL,
    public_key   TEXT NOT NULL,
    name         TEXT NOT NULL,
    capabilities TEXT NOT NULL,
    address      TEXT NOT NULL,
    system       TEXT NOT NULL,
    version      TEXT NOT NULL,
    state        TEXT NOT NULL,
    note         TEXT,
    -- The capabilities that a denial still stops the node from asking for. NULL once it stops nothing.
    blocked      TEXT,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    decided_at   INTEGER
) STRICT;
CREATE INDEX pairings_by_node ON pairings (node_id);
CREATE INDEX pairings_pending ON pairings (expires_at) WHERE state = 'pending';

CREATE TABLE invites (
    digest       TEXT PRIMARY KEY NOT NULL,
    capabilities TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    created_by   TEXT,
    used_by      TEXT
) STRICT;

CREATE TABLE tokens (
    name       TEXT PRIMARY KEY NOT NULL,
    digest     TEXT NOT NULL UNIQUE,
    scopes     TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE jobs (
    seq              INTEGER PRIMARY KEY,
    id               TEXT NOT NULL UNIQUE,
    idempotency_key  TEXT,
    node_id          TEXT NOT NULL REFERENCES nodes (id),
    state            TEXT NOT NULL,
    -- The gateway process that sees it through. With SQLite there is one, and it is 0.
    gateway          INTEGER NOT NULL,
    capability       TEXT NOT NULL,
    command          TEXT NOT NULL,
    rule_hash        TEXT NOT NULL,
    timeout_ms       INTEGER NOT NULL,
    detached         INTEGER NOT NULL,
    waits_for_node   INTEGER NOT NULL,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    -- The id of the node's journal when the job was sent.
    journal          INTEGER,
    exit_code        INTEGER,
    reason           TEXT,
    created_at       INTEGER NOT NULL,
    expires_at       INTEGER NOT NULL,
    sent_at          INTEGER,
    finished_at      INTEGER,
    asked_by         TEXT,
    args             TEXT NOT NULL,
    argv             TEXT,
    -- Last, so that reading the columns above does not read past them.
    stdout_total     INTEGER NOT NULL DEFAULT 0,
    stderr_total     INTEGER NOT NULL DEFAULT 0,
    stdout_head      BLOB,
    stdout_tail      BLOB,
    stderr_head      BLOB,
    stderr_tail      BLOB
) STRICT;
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_unsuccessful_by_time ON jobs (created_at)
    WHERE finished_at IS NOT NULL AND state <> 'succeeded';
CREATE INDEX jobs_by_node ON jobs (node_id, seq);
CREATE INDEX jobs_queued ON jobs (node_id, seq) WHERE state = 'queued';
CREATE INDEX jobs_running ON jobs (node_id, seq) WHERE state = 'running';
CREATE INDEX jobs_unsuccessful ON jobs (state, seq)
    WHERE finished_at IS NOT NULL AND state <> 'succeeded';
