"""Scripted stand-ins for the real agents. test/e2e/standins.py says how to use them."""
