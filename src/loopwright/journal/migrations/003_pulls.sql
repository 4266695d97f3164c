ALTER TABLE runs ADD COLUMN pull_request TEXT;
ALTER TABLE items ADD COLUMN thread TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_item ON runs (repo, loop, item, created);
CREATE INDEX runs_by_pull ON runs (pull_request) WHERE pull_request IS NOT NULL;
