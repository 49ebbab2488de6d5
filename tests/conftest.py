"""Fixtures that every test may name."""

from invoking import command as command
