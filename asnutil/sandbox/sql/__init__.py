"""Translates Db2's SQL for SQLite, by Db2's rules."""
