-- Reports, and what people say about them. Times are milliseconds of Unix time.

CREATE TABLE reports (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- what other tables refer to
    id TEXT NOT NULL UNIQUE,                   -- what URLs hold
    upload_key TEXT UNIQUE,                    -- tells a repeat; NULL in a watched folder
    folder TEXT,                               -- the watched folder; NULL for an upload
    name TEXT NOT NULL,
    default_name TEXT,                         -- what the folder index would call it
    project TEXT,
    created_ms INTEGER NOT NULL,               -- `time` if given, else the upload's or the files'
    time_given INTEGER NOT NULL DEFAULT 0,
    received_ms INTEGER NOT NULL,
    status TEXT NOT NULL,                      -- queued, analysing, ready or failed
    missing INTEGER NOT NULL DEFAULT 0,        -- 0, or the second when its watched files went
    expired INTEGER NOT NULL DEFAULT 0,        -- retention removed its files
    kinds TEXT NOT NULL DEFAULT '[]',          -- JSON
    search TEXT NOT NULL DEFAULT '',           -- what `q` looks through, case-folded
    revision INTEGER NOT NULL DEFAULT 0,       -- rises when its files change
    analysed_with TEXT,                        -- the analysis version and rules last tried
    derived TEXT,                              -- the folder of its models
    derived_version INTEGER,
    derived_bytes INTEGER,
    error_code TEXT,
    error TEXT,
    options TEXT NOT NULL DEFAULT '{}',        -- JSON: what the importers are told
    headline TEXT,
    summary TEXT NOT NULL DEFAULT '{}'         -- JSON
) STRICT;
CREATE INDEX reports_by_time ON reports (missing, created_ms, number);
CREATE INDEX reports_by_project ON reports (project, created_ms);
CREATE INDEX reports_by_folder ON reports (folder) WHERE folder IS NOT NULL;

-- The long parts of a report, apart so that lists scan little.
CREATE TABLE report_texts (
    report INTEGER PRIMARY KEY REFERENCES reports (number) ON DELETE CASCADE,
    notes TEXT,
    overview TEXT  -- JSON: the part of the report document that comes from the files
) STRICT;

CREATE TABLE labels (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (report, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_value ON labels (key, value);

-- The files that a report is made from. An upload's are originals/<id>/<position>.
CREATE TABLE originals (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    path TEXT,                  -- in a watched folder
    size_bytes INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,  -- XXH128 of an upload; the time of change in a watched folder
    role TEXT NOT NULL,         -- input, mapping, or companion for one that reports may share
    PRIMARY KEY (report, position)
) STRICT, WITHOUT ROWID;

-- Retention leaves the files of a report that has a row here.
CREATE TABLE holds (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    PRIMARY KEY (report, reason)
) STRICT, WITHOUT ROWID;
