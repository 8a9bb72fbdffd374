"""The product's own concepts, with no database or network: cards, follows, links, addresses and replies."""
