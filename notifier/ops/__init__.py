"""Running an installation: the service, the demo, first setup, checks and backups."""
