"""Makes a target match its source, where that source is shown to be right."""
