"""Releasing an approved digest, and steering and correcting it afterwards."""
