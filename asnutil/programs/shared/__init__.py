"""Keywords and parts of reports that several programs share."""
