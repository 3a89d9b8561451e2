"""ASNIVP SUITE: the main jobs run for real in a scratch schema, and a probe for each unconfirmed assumption."""
