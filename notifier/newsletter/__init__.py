"""The newsletter as a whole: its status, and the work that is due."""
