"""Do the checksums of nearly equal rows collide more often than random numbers would? It runs on PostgreSQL.

No trial can show a chance of 1 in 10^12 for one pair of rows. But a million rows are 5 x 10^11 pairs, and with fewer
bits of each checksum, a weak hash shows sooner.

Usage: python bench/collisions.py [--rows N] [--hashes a,b]
"""

import argparse
from itertools import pairwise

import psycopg2
from measure import heading, row
from postgres import respelled, server

from asnutil.compare.checksums import checksum
from asnutil.compare.trial import HASHES
from asnutil.db2.values import Form

BITS = (28, 32, 36, 44)  # the last ones, of which 44 are summed
FORMS = (Form("integer"), Form("text", 60), Form("decimal", 15, 2), Form("timestamp", 6))
USUAL = {"K": "7", "T": "'Customer 7'", "D": "12.50", "S": "TIMESTAMP '2027-01-04'"}
# What is different in row n.
FAMILIES = {
    "a key counts up": {"K": "n"},
    "a cent more": {"D": "n / 100.0"},
    "a microsecond later": {"S": "TIMESTAMP '2027-01-04' + n * INTERVAL '1 microsecond'"},
    "neighbouring columns": {"D": "n % 1000 / 100.0", "S": "TIMESTAMP '2000-01-01' + n / 1000 * INTERVAL '1 day'"},
    "single bits of a text": {"T": "n::bit(24)::text"},
    "two characters, anywhere": {
        "T": "OVERLAY(OVERLAY(REPEAT(' ', 60) PLACING CHR(33 + n % 94) FROM 1 + n / 94 % 30) "
        "PLACING CHR(33 + n / 2820 % 94) FROM 31 + n / 265080)"
    },
}
MOST_ROWS = 7_000_000  # of the last family


def hashed(hash, changes):
    """The shipped checksum of such a row, as 64 bits of a number."""
    columns = [(f"C{n}", form) for n, form in enumerate(FORMS)]
    sql = respelled(checksum(hash, "luw", columns))
    for (column, _), value in zip(columns, (USUAL | changes).values(), strict=True):
        sql = sql.replace(f"({column}", f"(({value})")
    return sql if hash.name == "HASH8" else f"('x' || RIGHT({sql}, 16))::bit(64)::bigint"


def families(hash):
    for name, changes in FAMILIES.items():
        yield name, hashed(hash, changes)
    # If two rows trade their values, the sum stays the same where this difference is the same for both keys.
    one, other = (hashed(hash, {"K": "n", "D": value}) for value in ("12.50", "12.51"))
    yield "two rows swap a value", f"MOD({one}, {2**44}) - MOD({other}, {2**44})"


def equal_pairs(numbers, bits):
    pairs = run = 0
    for before, number in pairwise(sorted(number % 2**bits for number in numbers)):
        run = run + 1 if number == before else 0
        pairs += run
    return pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help=f"in each family, up to {MOST_ROWS:,}")
    parser.add_argument("--hashes", default="HASH8,MD5")
    options = parser.parse_args()
    rows = min(options.rows, MOST_ROWS)
    pairs = rows * (rows - 1) // 2
    heading("Hash", f"Of {pairs:,} pairs", *(f"Equal in {bits} bits" for bits in BITS), words=2)
    row("", "random numbers, on average", *(f"{pairs / 2**bits:,.2f}" for bits in BITS))
    with server() as address:
        cursor = psycopg2.connect(address).cursor()
        for hash in (hash for hash in HASHES if hash.name in options.hashes.split(",")):
            for name, sql in families(hash):
                cursor.execute(f"SELECT {sql} FROM generate_series(0, {rows - 1}) AS n")
                numbers = [number for (number,) in cursor]
                row(hash.name, name, *(equal_pairs(numbers, bits) for bits in BITS))


if __name__ == "__main__":
    main()
