-- Each body is the API's JSON of one contact, or of one item of the to-do list.
CREATE TABLE contacts (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    id   TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE backlog (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    id   TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
) STRICT;

-- Written before a mail's last byte, so that no crash lets it go twice. It holds none of its words.
CREATE TABLE sent_mail (
    -- The call that sends it.
    id           TEXT PRIMARY KEY,
    digest       TEXT NOT NULL,
    conversation TEXT,
    -- 0 until the server has said that it took the mail.
    is_sure      INTEGER NOT NULL,
    created_at   INTEGER NOT NULL
) STRICT;

CREATE INDEX sent_mail_by_digest ON sent_mail (digest);

-- Work that only one gateway may do at a time, or that is not due again yet.
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;
