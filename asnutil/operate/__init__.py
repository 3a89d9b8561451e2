"""Running replication: levels across a topology, health, latency, cut-over, signals and exceptions."""
