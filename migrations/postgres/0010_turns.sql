-- The images that came with a user's messages.
CREATE TABLE attachments (
    id              TEXT COLLATE "C" PRIMARY KEY,
    conversation_id TEXT COLLATE "C" NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    media_type      TEXT NOT NULL,
    bytes           BYTEA NOT NULL
);
CREATE INDEX attachments_by_conversation ON attachments (conversation_id);

-- The conversation that a node, or any other sender who names none, is in.
CREATE TABLE senders (
    id              TEXT COLLATE "C" PRIMARY KEY,
    conversation_id TEXT COLLATE "C" NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    last_at         BIGINT NOT NULL
);

-- The rest is what gateways that share this database would otherwise keep in their own folders.

-- A job's input or its artifact, in pieces. An input is here before its job is.
CREATE TABLE job_files (
    job_id     TEXT COLLATE "C" NOT NULL,
    role       TEXT NOT NULL,
    place      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    bytes      BYTEA NOT NULL,
    PRIMARY KEY (job_id, role, place)
);
ALTER TABLE job_files ALTER COLUMN bytes SET STORAGE EXTERNAL;

-- The agent's settings and secrets, encrypted under a key that comes from the gateways' own.
CREATE TABLE shared_files (
    name    TEXT PRIMARY KEY,
    version BIGINT NOT NULL,
    sealed  BYTEA NOT NULL
);
