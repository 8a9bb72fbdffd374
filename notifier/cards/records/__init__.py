"""Makes a card of a record from any source, and decides whether its values hide it. Pure."""
