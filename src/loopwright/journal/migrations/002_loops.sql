ALTER TABLE runs ADD COLUMN item TEXT;
ALTER TABLE runs ADD COLUMN report TEXT;
ALTER TABLE runs ADD COLUMN merged TEXT;
ALTER TABLE runs ADD COLUMN lesson TEXT;
ALTER TABLE runs ADD COLUMN is_read INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN is_applied INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_by_loop ON runs (repo, loop, created);

DROP INDEX calls_by_day;
ALTER TABLE calls DROP COLUMN day;
ALTER TABLE calls ADD COLUMN is_notional INTEGER NOT NULL DEFAULT 0;
CREATE INDEX calls_by_start ON calls (started);
CREATE INDEX calls_by_agent ON calls (agent, cost_basis);

CREATE TABLE loops (
    repo TEXT NOT NULL,
    name TEXT NOT NULL,
    is_disabled INTEGER NOT NULL DEFAULT 0,
    halted TEXT NOT NULL DEFAULT '',
    demoted TEXT NOT NULL DEFAULT '',
    last_pass DOUBLE PRECISION,
    last_success DOUBLE PRECISION,
    last_note TEXT NOT NULL DEFAULT '',
    wake_at DOUBLE PRECISION,
    stop_by DOUBLE PRECISION,
    seen_commit TEXT NOT NULL DEFAULT '',
    seen_context TEXT NOT NULL DEFAULT '',
    told TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (repo, name)
);

CREATE TABLE items (
    repo TEXT NOT NULL,
    loop TEXT NOT NULL,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    handled TEXT NOT NULL DEFAULT '',
    run TEXT,
    state TEXT NOT NULL DEFAULT 'open',
    note TEXT NOT NULL DEFAULT '',
    first_seen DOUBLE PRECISION NOT NULL,
    gone_at DOUBLE PRECISION,
    done_at DOUBLE PRECISION,
    PRIMARY KEY (repo, loop, key)
);

CREATE TABLE providers (
    name TEXT PRIMARY KEY,
    paused_until DOUBLE PRECISION NOT NULL DEFAULT 0,
    strikes INTEGER NOT NULL DEFAULT 0,
    window_used DOUBLE PRECISION,
    window_resets DOUBLE PRECISION
);

CREATE TABLE outbox (
    repo TEXT NOT NULL,
    loop TEXT NOT NULL,
    key TEXT NOT NULL,
    target TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    sent_at DOUBLE PRECISION,
    PRIMARY KEY (repo, loop, key, target)
);
CREATE INDEX saving_runs ON runs (id) WHERE review_usd > 0;
