"""Bounces and complaints that come after the relay has said 250: by mail, or from a provider."""
