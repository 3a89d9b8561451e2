"""Makes a layout's running site with the product's own commands. Each is built once, and copied for a history."""

import os
import shutil
from contextlib import chdir, closing, redirect_stdout
from random import Random

from asnutil import cli
from asnutil.sandbox import clock
from asnutil.site import Site
from tests.simulation.layouts import CHILD, PARENT, keys_of, layout
from tests.simulation.world import HEARTBEAT, MONITOR_INTERVAL, World

EPOCH = 1_800_000_000 * clock.SECOND
SESSION = "ASNCLP SESSION SET TO Q REPLICATION; SET RUN SCRIPT NOW STOP ON SQL ERROR ON;\n"


class Ticks:
    """In the place of real time, so that a history is the same at each run."""

    def __init__(self):
        self.moment = EPOCH

    def __call__(self):
        self.moment += 7
        return self.moment


class Builder:
    def __init__(self, folder):
        self.folder, self.ticks = folder, Ticks()
        self._servers, self._sites = {}, {}

    def world(self, number, random):
        """A fresh copy of that layout's site, in the working directory."""
        if number not in self._sites:
            self._sites[number] = self._build(number)
        folder, commands, self.ticks.moment = self._sites[number]
        shutil.copytree(folder / "sandbox", "sandbox")
        return World(layout(number), random, commands)

    def discard(self, number):
        shutil.rmtree(self._sites.pop(number)[0])

    def _build(self, number):
        drawn, folder = layout(number), self.folder / f"layout{number}"
        os.makedirs(folder / "sandbox/subsystems")
        commands = [f"# {drawn.shape}", "export ASNUTIL_SANDBOX=sandbox"]
        for db, platform in drawn.platforms.items():
            file, made_by = self._server(db, platform, drawn.levels[db])
            shutil.copy(file, folder / "sandbox/subsystems")
            commands += made_by
        self.ticks.moment = EPOCH + 60 * clock.SECOND
        with chdir(folder), closing(World(drawn, Random(0), commands)) as world:
            _define(world)
        return folder, world.commands, self.ticks.moment

    def _server(self, db, platform, level):
        """A subsystem with both sides' control tables."""
        name = f"{db}-{platform}-{level}"
        common = f"DB={db} QMGR=QM{db} CONTROL_TABLE_LEVEL={level} RUNNOW=Y"
        commands = [
            f"sandbox create {db} --platform {platform}",
            f"asnqctlz QCAP RESTARTQ=RESTARTQ ADMINQ=ADMINQ.{db} {common}",
            f"asnqctlz QAPP {common}",
        ]
        if name not in self._servers:
            os.makedirs(self.folder / name)
            self.ticks.moment = EPOCH
            with chdir(self.folder / name), open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
                for command in commands:
                    assert cli.dispatch(command.split(), Site({"ASNUTIL_SANDBOX": "sandbox"})) <= 4, command
            self._servers[name] = self.folder / name / f"sandbox/subsystems/{db}.sqlite"
        return self._servers[name], [f"asnutil {command}" for command in commands]


def _must(world, db, *statements):
    assert world.sql(db, *statements), statements


def _clp(world, script):
    report = world.job("ASNCLP", "", SESSION + script)
    assert report.rc <= 4, "\n".join([script, *report.lines])


def _define(world):
    drawn = world.layout
    for db in drawn.platforms:
        _must(world, db, *(_table(drawn, db, table) for table in drawn.tables))
        _must(
            world,
            db,
            *(
                f"UPDATE ASN.IBMQREP_{parms} SET MONITOR_INTERVAL = {MONITOR_INTERVAL * 1000}"
                for parms in ("CAPPARMS", "APPLYPARMS")
            ),
        )
        if drawn.shape == "way back":
            _must(world, db, "INSERT INTO ASN.IBMQREP_IGNTRAN (PLANNAME, IGNTRANTRC) VALUES ('ASNQAPP', 'N')")
    for queue, (source, target) in drawn.queues.items():
        script = [
            f"SET SERVER CAPTURE TO DB {source}; SET SERVER TARGET TO DB {target};",
            f'CREATE REPLQMAP {queue} USING ADMINQ "ADMINQ.{source}" RECVQ "{queue}" SENDQ "{queue}"'
            f" HEARTBEAT INTERVAL {HEARTBEAT * 1000};",
        ]
        if drawn.shape != "bidirectional":
            script += [_subscription(feed) for feed in drawn.feeds if feed.queue == queue]
        _clp(world, "\n".join(script))
    if drawn.shape == "bidirectional":
        _clp(world, _pairs(drawn))
    for engine in world.every_engine:
        world.start(engine)
    for feed in drawn.feeds:
        if feed.load == "E":
            world.job("ASNQSIG", f"LOADDONE DB={feed.source} SUBNAME={feed.name} RUNNOW=Y")
    for db in drawn.writers:
        for table in drawn.tables:
            keys, name = keys_of(db)[:4], drawn.names[db]
            rows = (f"({key}, 'n{key}', {key % 6}, {key if table == CHILD else 'NULL'})" for key in keys)
            _must(world, db, *(f"INSERT INTO APP.{table} (ID, {name}, N, REF) VALUES {row}" for row in rows))
    world.disturb()
    world.calm_down()


def _table(drawn, db, table):
    columns = [
        "ID INTEGER NOT NULL PRIMARY KEY",
        f"{drawn.names[db]} VARCHAR(8)",
        "N INTEGER",
        "REF INTEGER",
    ]
    if db in drawn.private:
        columns.append("SECRET INTEGER")
    if table == CHILD and drawn.foreign_key:
        columns.append(f"CONSTRAINT TO_PARENT FOREIGN KEY (REF) REFERENCES APP.{PARENT} (ID)")
    return f"CREATE TABLE APP.{table} ({', '.join(columns)})"


def _actions(feed):
    return f"CONFLICT ACTION {feed.conflict_action} ERROR ACTION {feed.error_action}"


def _subscription(feed):
    options = f"HAS LOAD PHASE {feed.load} START AUTOMATICALLY {'NO' if feed.stopped else 'YES'}"
    if feed.condition.text:
        options += f' SEARCH CONDITION "{feed.condition.text}"'
    columns = ", ".join(f"{target} {source}" for source, target in feed.columns.items())
    return (
        f"CREATE QSUB USING REPLQMAP {feed.queue} (SUBNAME {feed.name} APP.{feed.table}\n  OPTIONS {options}\n"
        f"  EXIST TARGET NAME APP.{feed.table} TRGCOLS INCLUDE ({columns}) {_actions(feed)});"
    )


def _pairs(drawn):
    script = ["SET BIDI NODE 1 SERVER DBALIAS A; SET BIDI NODE 2 SERVER DBALIAS B; SET SUBGROUP G;"]
    for table in drawn.tables:
        script += [f"SET TABLES (A.ASN.APP.{table}, B.ASN.APP.{table});", "CREATE QSUB SUBTYPE B"]
        for feed in drawn.feeds:
            if feed.table == table:
                script.append(f"  FROM NODE {feed.source}.ASN SOURCE HAS LOAD PHASE N TARGET {_actions(feed)}")
        script[-1] += ";"
    return "\n".join(script)
