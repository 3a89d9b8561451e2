"""A runner like DSNTIAD or db2 -tf, which goes on after every error."""

from collections.abc import Callable

from asnutil.db2.database import Database, SqlError, run
from asnutil.db2.script import statements
from asnutil.zos.cards import cards


def run_ignoring_errors(db: Database, script: str, fails: Callable[[str], bool] = lambda sql: False) -> list[SqlError]:
    """Run a script to its end, and commit. A statement for which `fails` holds does nothing, as if Db2 refused it."""
    errors = []
    for statement in statements(cards(script), db.platform):
        if not fails(statement.sql):
            try:
                run(db, statement.sql)
            except SqlError as error:
                errors.append(error)
    db.commit()
    return errors
