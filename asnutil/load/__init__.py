"""ASNQLOAD: fills the targets of subscriptions while the applications keep writing to their sources."""
