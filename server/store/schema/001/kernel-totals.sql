-- Time and launches a kernel name, for rankings and history. They outlive a report's files.

CREATE TABLE kernel_names (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    short_name TEXT,
    family TEXT NOT NULL,  -- the name less return type, template arguments and parameters
    category TEXT,
    uses INTEGER NOT NULL  -- by rows of kernel_totals
) STRICT;

-- A row is a stage of a report. Its kernels are packed, because a ranking reads those of a thousand
-- reports at once and a row each would cost ten times as much.
CREATE TABLE kernel_totals (
    report INTEGER NOT NULL REFERENCES reports (number) ON DELETE CASCADE,
    stage TEXT NOT NULL,
    gpu TEXT,
    whole_ns REAL NOT NULL,  -- of all kernels, those too small to be kept included
    names TEXT NOT NULL,     -- JSON: numbers of kernel_names
    figures TEXT NOT NULL,   -- JSON: launches, total_ns and a hash of the launch shapes (0 if
                             -- unknown) for each of them in turn
    PRIMARY KEY (report, stage)
) STRICT;

-- A name goes with the last report that has it.
CREATE TRIGGER forget_kernel_names AFTER DELETE ON kernel_totals BEGIN
    UPDATE kernel_names SET uses = uses - 1 WHERE number IN (SELECT value FROM json_each(old.names));
    DELETE FROM kernel_names WHERE uses = 0 AND number IN (SELECT value FROM json_each(old.names));
END;
