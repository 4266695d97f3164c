"""The dashboard: pages rendered on the server, for one repository and one person."""
