-- One row. The epoch rises each time that the database is restored or found to have gone back in time.
CREATE TABLE timeline (epoch INTEGER NOT NULL) STRICT;
INSERT INTO timeline (epoch) VALUES (0);
