"""Makes records of what is written in files, by the ledger's settings and the site generator's rules."""
