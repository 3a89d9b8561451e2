"""Numbers and strings as a statement writes them, with the types that Db2 gives them."""

from asnutil.db2.model import DataType
from asnutil.sandbox.errors import Rejected
from asnutil.sandbox.sql import values
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.sql.typed_sql import BIGINT, DOUBLE, INTEGER, TEXT, Expr, constant


def number(context: Context, text: str) -> Expr:
    whole, point, fraction = text.lstrip("-").partition(".")
    if "E" in text:
        return context.cast(Expr(constant(text), TEXT), DOUBLE)
    if len(whole + fraction) > 31 + (whole == "0"):
        raise Rejected(-405, f"the number {text[:40]} has more than 31 digits", "42820")
    if not point and -(2**63) <= int(text) < 2**63:
        return Expr(str(int(text)), INTEGER if -(2**31) <= int(text) < 2**31 else BIGINT, nullable=False)
    exact = values.number(text)
    type = DataType("DECIMAL", min(31, len(whole + fraction)), len(fraction))
    return Expr(constant(format(exact or abs(exact), "f")), type, nullable=False)  # zero has no sign


def characters(context: Context, text: str) -> Expr:
    size = len(text.encode()) if context.platform == "luw" else len(text)
    return Expr(constant(text), DataType("VARCHAR", size), nullable=False)


def hexadecimal(prefix: str, digits: str) -> Expr:
    try:
        data = bytes.fromhex(digits)
        if prefix in ("UX", "GX"):
            return Expr(constant(data.decode("utf-16-be")), DataType("VARGRAPHIC", len(data)), nullable=False)
    except ValueError:
        raise Rejected(-110, f"{prefix}'{digits[:40]}' is not a hexadecimal constant", "42606") from None
    type = DataType("VARBINARY", len(data)) if prefix == "BX" else DataType("VARCHAR", len(data), bit=True)
    return Expr(constant(data), type, nullable=False)
