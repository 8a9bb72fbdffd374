"""Running an installation: its status, checks, backups and moves."""
