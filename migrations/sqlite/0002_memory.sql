CREATE TABLE memories (
    -- Never used twice, since gateways know a vector by it.
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    -- The SHA-256 of the content.
    digest     TEXT NOT NULL UNIQUE,
    content    TEXT NOT NULL,
    -- The content as folded words with spaces between, so that both engines split it alike.
    words      TEXT NOT NULL,
    kind       TEXT NOT NULL,
    importance REAL NOT NULL,
    source     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    embedded   INTEGER NOT NULL
) STRICT;
CREATE INDEX memories_by_kind ON memories (kind, seq);
CREATE INDEX memories_to_embed ON memories (seq) WHERE embedded = 0;

-- A gateway keeps its copy of the vectors current by reading on from the last change that it saw.
CREATE TABLE memory_vectors (
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL UNIQUE,
    -- Both are NULL once the memory is forgotten.
    kind   TEXT,
    vector BLOB
) STRICT;

CREATE VIRTUAL TABLE memory_words USING fts5 (
    words, content = memories, content_rowid = seq, tokenize = 'porter ascii', columnsize = 0
);
-- Otherwise a deleted row's words stay in the index, behind a marker.
INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER memories_index AFTER INSERT ON memories BEGIN
    INSERT INTO memory_words (rowid, words) VALUES (new.seq, new.words);
END;
CREATE TRIGGER memories_unindex AFTER DELETE ON memories BEGIN
    INSERT INTO memory_words (memory_words, rowid, words) VALUES ('delete', old.seq, old.words);
END;
