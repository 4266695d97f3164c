"""GitHub's REST API. Import it lazily: a loop that never talks to GitHub should not load an HTTP client."""
