"""What every other layer shares: the loop, the records, errors and redaction."""
