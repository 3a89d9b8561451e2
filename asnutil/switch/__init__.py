"""ASNQCUT SWITCH and LOST: making a target the site at which the applications run."""
