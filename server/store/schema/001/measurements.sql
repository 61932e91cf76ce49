-- Benchmark figures, step times and engine latencies, for history. See series_points.h for the names.

-- What files say about a series. Its reports' project and labels are joined to it when it is read.
CREATE TABLE series (
    number INTEGER PRIMARY KEY,
    suite TEXT NOT NULL,
    name TEXT NOT NULL,
    shape TEXT NOT NULL,
    hardware TEXT NOT NULL,
    host TEXT NOT NULL,
    path TEXT NOT NULL,
    path_rule INTEGER NOT NULL,
    session INTEGER NOT NULL,
    metric TEXT NOT NULL,
    unit TEXT NOT NULL,
    better INTEGER NOT NULL,
    UNIQUE (suite, name, shape, hardware, host, path, path_rule, session, metric, unit, better)
) STRICT;

CREATE TABLE series_points (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    series INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    value REAL,
    status INTEGER NOT NULL,
    prominence INTEGER NOT NULL,
    file TEXT NOT NULL,
    message TEXT,
    PRIMARY KEY (report, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX series_points_by_series ON series_points (series);

-- A deleted report leaves no name of its cases behind.
CREATE TRIGGER forget_unused_series AFTER DELETE ON series_points
WHEN NOT EXISTS (SELECT 1 FROM series_points WHERE series = old.series)
BEGIN
    DELETE FROM series WHERE number = old.series;
END;

-- Samples, curves and context, apart so that reading a history scans little.
CREATE TABLE point_details (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    detail TEXT NOT NULL,  -- JSON
    UNIQUE (report, position)
) STRICT;

CREATE TABLE run_marks (
    report INTEGER PRIMARY KEY REFERENCES reports (number) ON DELETE CASCADE,
    mark TEXT NOT NULL,  -- pinned, expected or bad
    note TEXT
) STRICT;

-- The webhook's outbox. A row is made with the run's points, so that no crash can lose an alert.
CREATE TABLE alerts (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    run_ms INTEGER NOT NULL,            -- of its newest point: a watched file may gain runs
    state TEXT NOT NULL DEFAULT 'new',  -- then quiet, or waiting and later sent or abandoned
    message TEXT,                       -- JSON
    queued_ms INTEGER,
    PRIMARY KEY (report, run_ms)
) STRICT;
CREATE INDEX alerts_by_state ON alerts (state);
