"""Turns content into the bytes of a mail. Nothing here touches the database or the network."""
