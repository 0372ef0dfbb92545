-- The index of a store, version 1. A `seal` is a hash that ties a row to the module it stands for.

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
