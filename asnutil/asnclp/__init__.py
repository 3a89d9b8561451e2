"""ASNCLP: replication definitions from IBM's script language."""
