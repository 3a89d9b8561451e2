"""Defining replication: edit a draft of the model, and the difference from what is stored is the plan."""
