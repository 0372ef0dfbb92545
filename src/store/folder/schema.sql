-- The index of a store. The column `seal` is a row's checksum, which ties it to its module.

CREATE TABLE packs (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    dead INTEGER NOT NULL, -- bytes that no object uses any more
    synced INTEGER NOT NULL
);
CREATE TABLE objects (
    id INTEGER PRIMARY KEY,
    pack INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    len INTEGER NOT NULL,
    digest BLOB NOT NULL UNIQUE,
    origin INTEGER NOT NULL,
    compacted INTEGER NOT NULL -- compressed, or found not to gain by it
);
CREATE INDEX objects_by_pack ON objects (pack);
CREATE TABLE origins (
    id INTEGER PRIMARY KEY,
    dialect TEXT NOT NULL,
    producer TEXT,
    UNIQUE (dialect, producer)
);
CREATE TABLE versions (
    name TEXT,
    number INTEGER,
    object INTEGER NOT NULL,
    time INTEGER NOT NULL, -- seconds since 1970
    seal INTEGER NOT NULL,
    parent BLOB NOT NULL, -- the lineage of the version that this one followed
    PRIMARY KEY (name, number DESC)
) WITHOUT ROWID;
CREATE INDEX versions_by_object ON versions (object);
CREATE TABLE removed (
    name TEXT,
    number INTEGER,
    lineage BLOB NOT NULL,
    seal INTEGER NOT NULL,
    PRIMARY KEY (name, number)
) WITHOUT ROWID;
CREATE TABLE tags (
    name TEXT,
    tag TEXT,
    number INTEGER NOT NULL, -- 0 once the tag is removed
    time INTEGER NOT NULL, -- microseconds since 1970
    seal INTEGER NOT NULL,
    PRIMARY KEY (name, tag)
) WITHOUT ROWID;
CREATE TABLE entries (
    key BLOB PRIMARY KEY,
    object INTEGER NOT NULL,
    seal INTEGER NOT NULL,
    cost INTEGER NOT NULL, -- microseconds that it took to compile
    used INTEGER NOT NULL -- microseconds since 1970
) WITHOUT ROWID;
CREATE INDEX entries_by_object ON entries (object);
CREATE TABLE fetched ( -- copies of remotes' records
    path TEXT,
    etag TEXT,
    body BLOB NOT NULL,
    PRIMARY KEY (path, etag)
) WITHOUT ROWID;
CREATE TABLE counters (
    last_pack INTEGER NOT NULL,
    cache_bytes INTEGER NOT NULL, -- never less than what cache entries take on disk
    hits INTEGER NOT NULL,
    misses INTEGER NOT NULL,
    saved INTEGER NOT NULL -- microseconds
);
INSERT INTO counters VALUES (0, 0, 0, 0, 0);

-- ADDITIONS
-- An index that lacks all of what follows is sound, and gets it at the first change to a name.

-- A copy of the row of each name's latest version, which need not have the highest number. Without
-- one, the latest is worked out from the other tables. A repair makes all of them again.
CREATE TABLE latest (
    name TEXT PRIMARY KEY,
    number INTEGER NOT NULL,
    object INTEGER NOT NULL,
    time INTEGER NOT NULL,
    seal INTEGER NOT NULL,
    parent BLOB NOT NULL,
    plain INTEGER NOT NULL -- the history is one line that ends here, in the order of its numbers
) WITHOUT ROWID;
-- Where the versions that were removed, and those that a remote knows, stand in a name's history.
-- A repair keeps each row whose checksum holds. One that is lost costs no version, and a pull restores it.
CREATE TABLE ancestry (
    name TEXT,
    lineage BLOB, -- zeros for whatever was in a remote's damaged records
    parent BLOB NOT NULL,
    time INTEGER NOT NULL, -- seconds since 1970
    place INTEGER NOT NULL, -- orders versions of the same second
    awaited INTEGER NOT NULL, -- a pull has yet to bring it
    seal INTEGER NOT NULL,
    PRIMARY KEY (name, lineage)
) WITHOUT ROWID;
-- Whoever changes what a copy was worked out from, the copy goes.
CREATE TRIGGER version_added AFTER INSERT ON versions
    BEGIN DELETE FROM latest WHERE name = new.name; END;
CREATE TRIGGER version_removed AFTER DELETE ON versions
    BEGIN DELETE FROM latest WHERE name = old.name; END;
CREATE TRIGGER number_reserved AFTER INSERT ON removed
    BEGIN DELETE FROM latest WHERE name = new.name; END;
CREATE TRIGGER link_added AFTER INSERT ON ancestry
    BEGIN DELETE FROM latest WHERE name = new.name; END;
