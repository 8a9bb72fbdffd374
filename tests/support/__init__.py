"""What the tests stand on: an installation with a clock of its own, and real servers on loopback."""
