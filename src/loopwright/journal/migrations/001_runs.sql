CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    repo TEXT NOT NULL,
    loop TEXT NOT NULL,
    title TEXT NOT NULL,
    base TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    phase TEXT NOT NULL,
    outcome TEXT,
    reason TEXT NOT NULL,
    tree TEXT,
    branch TEXT,
    attempts INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    resets_at DOUBLE PRECISION,
    review_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
    stop_requested INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_repo ON runs (repo, created);
CREATE INDEX runs_by_outcome ON runs (repo, outcome);

CREATE TABLE documents (
    run TEXT NOT NULL REFERENCES runs (id),
    kind TEXT NOT NULL,
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, kind, number)
);

CREATE TABLE calls (
    run TEXT NOT NULL REFERENCES runs (id),
    attempt INTEGER NOT NULL,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    launch INTEGER NOT NULL,
    agent TEXT NOT NULL,
    day TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    reserved_usd DOUBLE PRECISION NOT NULL,
    cost_usd DOUBLE PRECISION,
    cost_basis TEXT,
    reply TEXT,
    PRIMARY KEY (run, attempt, role, name, launch)
);
CREATE INDEX calls_by_day ON calls (day);
CREATE INDEX open_calls ON calls (run) WHERE reply IS NULL;

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs (id),
    number INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    source TEXT,
    PRIMARY KEY (run, number),
    UNIQUE (run, source)
);
