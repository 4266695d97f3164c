CREATE INDEX results ON runs (repo, loop, created, outcome, merged, is_applied, pull_request, id) WHERE branch IS NOT NULL;
