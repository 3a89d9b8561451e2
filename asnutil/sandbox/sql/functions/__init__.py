"""The SQL functions that the sandbox has. Any other is refused, because SQLite's namesake may differ from Db2's.

A function takes the Context and an Expr for each argument, and gives an Expr: SQLite's own text where that is right
for the arguments' types, and otherwise context.call(a named Python function, the result's type, arguments).
"""

from collections.abc import Callable

from asnutil.sandbox.sql.functions import checksums, dates, general, strings
from asnutil.sandbox.sql.typed_sql import Expr

FUNCTIONS: dict[str, Callable[..., Expr]] = {
    **general.FUNCTIONS,
    **strings.FUNCTIONS,
    **dates.FUNCTIONS,
    **checksums.FUNCTIONS,
}
