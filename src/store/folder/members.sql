-- What an index gets with its first folder version, after all of schema.sql.

-- The objects that folder versions may use: their files and their listings. A repair makes all of
-- them again.
CREATE TABLE members (object INTEGER PRIMARY KEY);
-- Not even a writer that knows nothing of this table may drop one.
CREATE TRIGGER member_stays BEFORE DELETE ON objects WHEN old.id IN members
    BEGIN SELECT RAISE(ABORT, 'a folder uses this module'); END;
