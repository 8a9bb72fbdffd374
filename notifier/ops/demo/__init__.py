"""The whole product on loopback, in a temporary folder, with an inbox of its own."""
