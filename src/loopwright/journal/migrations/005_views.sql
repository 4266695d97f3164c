CREATE TABLE looks (
    repo TEXT PRIMARY KEY,
    latest DOUBLE PRECISION NOT NULL,
    previous DOUBLE PRECISION NOT NULL
);

CREATE TABLE day_sums (
    repo TEXT NOT NULL,
    day_start DOUBLE PRECISION NOT NULL,
    day_end DOUBLE PRECISION NOT NULL,
    stamp TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (repo, day_start, day_end)
);

DROP INDEX runs_by_outcome;
CREATE INDEX runs_by_outcome ON runs (repo, outcome, created);
DROP INDEX calls_by_start;
CREATE INDEX calls_by_start ON calls (started, cost_usd);
CREATE INDEX runs_by_age ON runs (created);
CREATE INDEX runs_by_merge ON runs (merged) WHERE merged IS NOT NULL;
CREATE INDEX endings ON events (at, run) WHERE kind = 'outcome';
CREATE INDEX unsent_messages ON outbox (repo, loop, created) WHERE sent_at IS NULL;
