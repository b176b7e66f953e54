-- A new entry is in `packed`, and its `entry` is empty.
ALTER TABLE audit ADD COLUMN packed BLOB;

-- The words of an entry, which has only their digest.
CREATE TABLE audit_texts (
    seq        INTEGER PRIMARY KEY,
    -- The id of the job or the call.
    subject    TEXT NOT NULL,
    -- Both are NULL for an entry that has its words inside.
    packed     BLOB,
    created_at INTEGER
) STRICT;
CREATE INDEX audit_texts_by_subject ON audit_texts (subject);
CREATE INDEX audit_texts_by_time ON audit_texts (created_at) WHERE created_at IS NOT NULL;

INSERT INTO audit_texts (seq, subject)
    SELECT seq, substr(entry, instr(entry, '"call_id":"') + 11, 36) FROM audit
    WHERE entry LIKE '%"kind":"approval"%';
INSERT INTO audit_texts (seq, subject)
    SELECT seq, substr(entry, instr(entry, '"job_id":"') + 10, 36) FROM audit
    WHERE entry LIKE '%"kind":"job"%' AND entry NOT LIKE '%"args":[]%';

-- Set from the deletion of a call's words until its job can bring no more of them.
ALTER TABLE calls ADD COLUMN erasing INTEGER NOT NULL DEFAULT 0;
CREATE INDEX calls_erasing ON calls (seq) WHERE erasing = 1;
CREATE INDEX calls_by_conversation ON calls (conversation_id, created_at);
DROP INDEX calls_of_beats;

-- For news of a call, the beat that made it.
ALTER TABLE news ADD COLUMN conversation_id TEXT;

-- The digests of revoked tokens and the ids of revoked grants, whose own rows are gone.
CREATE TABLE revocations (
    id TEXT PRIMARY KEY NOT NULL
) STRICT;
INSERT INTO revocations
    SELECT DISTINCT substr(entry, instr(entry, '"grant_id":"') + 12, 36) FROM audit
    WHERE entry LIKE '%"kind":"grant_revocation"%';
