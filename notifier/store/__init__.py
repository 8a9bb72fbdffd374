"""Our own database: connections, tables and migrations."""
