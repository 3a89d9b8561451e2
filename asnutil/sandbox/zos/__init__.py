"""The sandbox's data sets and jobs."""
