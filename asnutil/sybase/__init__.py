"""The Sybase Replication Agent for Db2."""
