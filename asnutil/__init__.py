"""Batch utilities for IBM Q Replication on Db2 for z/OS and LUW."""

__version__ = "0.2.0"
