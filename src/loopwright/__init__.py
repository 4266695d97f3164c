"""Run coding agents in unattended loops."""
