"""HTML pages from the templates in this package."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined


def rendered(template: str, **values: object) -> str:
    """In ASCII, so that the page survives any transfer from z/OS. Every value is escaped."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    source = files(__package__).joinpath(template).read_text(encoding="utf-8")
    return environment.from_string(source).render(**values).encode("ascii", "xmlcharrefreplace").decode()
