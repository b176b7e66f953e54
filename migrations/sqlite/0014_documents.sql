-- Search. A corpus is 0 for memories, 1 for passages and 2 for messages, and an item is a `seq` there.

-- A gateway keeps its copy current by reading on from the last change that it saw.
CREATE TABLE vectors (
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL,
    item   INTEGER NOT NULL,
    model  INTEGER NOT NULL,
    vector BLOB NOT NULL,
    -- One bit for each of its parts, or NULL where they have to be worked out.
    signs  BLOB,
    UNIQUE (corpus, item)
) STRICT;
CREATE INDEX vectors_by_change ON vectors (corpus, change);
INSERT INTO vectors (corpus, item, model, vector)
    SELECT 0, memory, 0, vector FROM memory_vectors WHERE vector IS NOT NULL ORDER BY change;
DROP TABLE memory_vectors;

-- These two are made from the texts whenever they are missing, so no backup has them.
CREATE TABLE search_segments (
    corpus  INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    -- Goes up when an item of the segment is changed or removed.
    version INTEGER NOT NULL,
    sealed  INTEGER NOT NULL,
    PRIMARY KEY (corpus, number)
) STRICT;
CREATE TABLE search_words (
    corpus  INTEGER NOT NULL,
    bucket  INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    bytes   BLOB NOT NULL,
    PRIMARY KEY (corpus, bucket, segment)
) STRICT;
CREATE INDEX search_words_by_segment ON search_words (corpus, segment);

-- The index knows a message by its number, so none may be used twice.
CREATE TABLE numbered_messages (
    seq             INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    created_at      INTEGER NOT NULL,
    body            TEXT NOT NULL
) STRICT;
INSERT INTO numbered_messages SELECT seq, conversation_id, created_at, body FROM messages;
DROP TABLE messages;
ALTER TABLE numbered_messages RENAME TO messages;
CREATE INDEX messages_by_conversation ON messages (conversation_id, seq);
CREATE INDEX messages_by_time ON messages (created_at, seq);

CREATE TABLE documents (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    sha256      TEXT NOT NULL UNIQUE,
    path        TEXT NOT NULL,
    title       TEXT NOT NULL,
    kind        TEXT NOT NULL,
    state       TEXT NOT NULL,
    error       TEXT,
    warnings    TEXT,
    bytes       INTEGER NOT NULL,
    characters  INTEGER NOT NULL DEFAULT 0,
    pages       INTEGER,
    -- Its passages have the numbers from `first` on, with no gap.
    first       INTEGER NOT NULL DEFAULT 0,
    passages    INTEGER NOT NULL DEFAULT 0,
    studied     INTEGER NOT NULL DEFAULT 0,
    replaced_by TEXT,
    added_by    TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX documents_by_path ON documents (path);
CREATE INDEX documents_by_successor ON documents (replaced_by) WHERE replaced_by IS NOT NULL;

-- What was last read from each place. `machine` tells operators' computers apart.
CREATE TABLE document_paths (
    path     TEXT NOT NULL,
    machine  TEXT NOT NULL,
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    PRIMARY KEY (path, machine)
) STRICT;
CREATE INDEX document_paths_by_document ON document_paths (document);

-- The original's bytes, in pieces.
CREATE TABLE originals (
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    place    INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (document, place)
) STRICT;

CREATE TABLE passages (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    -- In characters.
    start    INTEGER NOT NULL,
    length   INTEGER NOT NULL,
    -- Its page or slide.
    page     INTEGER NOT NULL,
    locator  TEXT NOT NULL,
    text     TEXT NOT NULL
) STRICT;
CREATE INDEX passages_by_document ON passages (document, number, start, length, page);

CREATE TABLE desk (
    id       TEXT PRIMARY KEY NOT NULL,
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    first    INTEGER NOT NULL,
    last     INTEGER NOT NULL,
    part     TEXT NOT NULL,
    reason   TEXT,
    pinned   INTEGER NOT NULL,
    used_at  INTEGER NOT NULL,
    UNIQUE (document, first, last)
) STRICT;

DROP TRIGGER memories_index;
DROP TRIGGER memories_unindex;
DROP TABLE memory_words;
DROP INDEX memories_to_embed;
ALTER TABLE memories DROP COLUMN words;
ALTER TABLE memories DROP COLUMN embedded;

ALTER TABLE memories ADD COLUMN trust REAL NOT NULL DEFAULT 0.9;
UPDATE memories SET trust = 0.5 WHERE marks & 1 = 1;
-- Only an active one is recalled. A superseded one has its id for a digest, so that its words can be remembered again.
ALTER TABLE memories ADD COLUMN status TEXT NOT NULL DEFAULT 'active';
ALTER TABLE memories ADD COLUMN superseded_by TEXT;
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;
ALTER TABLE memories ADD COLUMN permanent INTEGER NOT NULL DEFAULT 0;
-- Whether nothing but documents has said it, so that it goes with them.
ALTER TABLE memories ADD COLUMN drawn INTEGER NOT NULL DEFAULT 0;
-- A JSON object of what came with an imported memory and has no column.
ALTER TABLE memories ADD COLUMN extra TEXT;

CREATE TABLE memory_passages (
    memory   TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    PRIMARY KEY (memory, document, number)
) STRICT;
CREATE INDEX memory_passages_by_document ON memory_passages (document);

-- A memory, and an older one that it contradicts.
CREATE TABLE memory_contests (
    memory    TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    contested TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (memory, contested)
) STRICT;
CREATE INDEX memory_contests_by_contested ON memory_contests (contested);
