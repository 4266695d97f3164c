CREATE TABLE shared (
    repo TEXT NOT NULL,
    loop TEXT NOT NULL,
    machine TEXT NOT NULL,
    agreed TEXT NOT NULL DEFAULT '{}',
    holder TEXT NOT NULL DEFAULT '',
    held_until DOUBLE PRECISION NOT NULL DEFAULT 0,
    PRIMARY KEY (repo, loop)
);
