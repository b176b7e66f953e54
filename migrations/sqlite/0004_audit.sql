-- Each entry is the very line that an export has. No column repeats a part of it, so none can be
-- changed unnoticed.
CREATE TABLE audit (
    seq   INTEGER PRIMARY KEY,
    entry TEXT NOT NULL
) STRICT;
