"""Editors: their accounts and credentials, and the mail that tells them they are needed."""
