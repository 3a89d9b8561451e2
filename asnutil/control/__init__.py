"""The control tables: their levels and definitions, the model of what they hold, and the findings about it."""
