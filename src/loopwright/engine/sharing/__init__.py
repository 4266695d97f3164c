"""`state: branch`: one loop's journal, shared between machines through a branch of the remote.

`hold` has the lease, `exchange` the merge, `rows` and `work` what travels, and `scrub` what does not.
"""
