"""Whether tables and subscriptions still agree, and the steps that make them.

survey.py      the findings, of the catalogs as they are or after a release
foresight.py   a catalog after DDL that has not been run
release.py     the plans, one for each server
drafts.py      the drafts and notes that a release is built in
target_ddl.py  the changes to a target table
mending.py     subscriptions whose tables have changed
new_tables.py  new subscriptions, like their neighbours
"""
