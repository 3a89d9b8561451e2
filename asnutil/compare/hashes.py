"""The two hash functions that a checksum can be made with, and the SQL that takes their results apart.

The last 44 bits of a checksum are summed, because under exclusive-or twins would cancel. Only its first bits
choose marks and buckets, so that the choice says nothing about the sums.
"""

from typing import Protocol

from asnutil.db2.dialect import dialect
from asnutil.db2.model import Platform


class Hash(Protocol):
    name: str
    platforms: tuple[Platform, ...]
    is_salted: bool  # so that two rows that collide in one job do not in the next

    def of(self, platform: Platform, text: str) -> str:
        """The checksum of a string."""

    def digest(self, checksum: str) -> str:
        """64 of its bits, as text."""

    def addend(self, platform: Platform, checksum: str) -> str:
        """Its last 44 bits, as a number."""

    def is_mark(self, checksum: str, one_in: int) -> str:
        """A condition that holds for one checksum in so many, which is a power of two up to 4,096."""

    def bucket(self, checksum: str, digits: int) -> str:
        """One of 16 ** digits values."""


class Md5:
    """As 32 hexadecimal digits."""

    name = "MD5"
    platforms: tuple[Platform, ...] = ("zos", "luw")
    is_salted = False

    def of(self, platform: Platform, text: str) -> str:
        return f"HEX({dialect(platform).md5(text)})"

    def digest(self, checksum: str) -> str:
        return f"SUBSTR({checksum}, 1, 16)"

    def addend(self, platform: Platform, checksum: str) -> str:
        """Db2 reads no hexadecimal numbers, but in Unicode each hexadecimal digit has a code of two decimal digits."""
        last = f"CAST(SUBSTR({checksum}, 22, 11) AS VARCHAR(11){dialect(platform).AS_UNICODE})"
        return f"CAST(HEX({last}) AS DECIMAL(22, 0))"

    def is_mark(self, checksum: str, one_in: int) -> str:
        """The bounds hold no letter, so they mean the same in any collation."""
        return f"{checksum} BETWEEN '000' AND '{16**3 // one_in:03X}'"

    def bucket(self, checksum: str, digits: int) -> str:
        return f"SUBSTR({checksum}, 1, {digits})"


class Hash8:
    """As a BIGINT. It is much quicker, but it depends on the machine's byte order."""

    name = "HASH8"
    platforms: tuple[Platform, ...] = ("luw",)
    is_salted = True

    def of(self, platform: Platform, text: str) -> str:
        return f"HASH8({text}, 0)"

    def digest(self, checksum: str) -> str:
        return f"VARCHAR({checksum})"

    def addend(self, platform: Platform, checksum: str) -> str:
        """It keeps its sign, so a sum stays near zero. Only half a million copies of one row can overflow it."""
        return f"MOD({checksum}, {2**44})"

    def is_mark(self, checksum: str, one_in: int) -> str:
        return f"{checksum} BETWEEN 0 AND {2**64 // one_in - 1}"

    def bucket(self, checksum: str, digits: int) -> str:
        return f"{checksum} / {2**64 // 16**digits}"


MD5, HASH8 = Md5(), Hash8()
