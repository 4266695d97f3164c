"""Find work, and the checks that judge it. Plain code: no model is called here."""
