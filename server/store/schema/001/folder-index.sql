-- What the folder index last saw, so that a restart reads only what has changed. All of it can be
-- worked out again.

CREATE TABLE indexed_folders (
    path TEXT PRIMARY KEY,
    parent TEXT NOT NULL,
    signature INTEGER NOT NULL,  -- a hash of its files' names, sizes and times
    grouped INTEGER NOT NULL,    -- its reports agree with its files
    problem TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX indexed_folders_by_parent ON indexed_folders (parent);
CREATE INDEX indexed_folders_to_group ON indexed_folders (path) WHERE NOT grouped;

CREATE TABLE indexed_files (
    folder TEXT NOT NULL REFERENCES indexed_folders (path) ON DELETE CASCADE,
    name TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    settled INTEGER NOT NULL,  -- 0 while it is being written; the rest of the row is from before
    format TEXT,               -- NULL for a file that is no report
    kind TEXT,
    companion INTEGER NOT NULL,
    rank INTEGER,
    world_size INTEGER,
    problem TEXT,
    PRIMARY KEY (folder, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX indexed_files_with_problems ON indexed_files (folder) WHERE problem IS NOT NULL;
