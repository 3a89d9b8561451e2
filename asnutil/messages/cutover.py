"""ASNU580 to ASNU599: cut-over and restart points."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

READY = Entry(
    580,
    DONE,
    "{recvq} has caught up: OLDEST_TRANS is {point}, a lag of {lag}.{proof}",
    "Later commits may be on their way. To be sure of the last one, stop the applications and run "
    "ASNQCUT READY AFTER=NOW WAIT=600.",
)
NOT_READY = Entry(
    581,
    REFUSED,
    "{recvq} has not caught up: {reasons}",
    "Do not switch yet. WAIT= keeps looking. On an idle source the lag is up to HEARTBEAT_INTERVAL plus "
    "MONITOR_INTERVAL; without heartbeats it only grows. ASNQLAT looks for the cause of a long lag.",
)
MASKED = Entry(
    582,
    WARNING,
    "Subscriptions on {recvq} still accept SQL errors: {names}.\nClear OKSQLSTATES if replication goes on.",
    "SQLSTATEs such as 02000 are masked while a target catches up after a bulk copy. Left in IBMQREP_TARGETS, "
    "the mask hides missing rows.",
)
WAITING = Entry(583, DONE, "After {seconds} s, waiting for {queues}", "A progress line of WAIT=.")
RESEND = Entry(
    585,
    DONE,
    "To send again all that is not known to be applied, stop {engine} and start it with:\n{parameters}",
    "maxcmtseq is the last commit up to which every queue is safe, and lsn is no later than the start of any "
    "transaction that committed after it. The source's logs must reach back to lsn. Some transactions may arrive "
    "twice and meet their subscription's conflict action.",
)
NO_POINT = Entry(
    586,
    REFUSED,
    "No safe restart point is proven for {what}: {reason}",
    "A guessed point can lose transactions without any error. Make the missing rows or end available, or load "
    "the target tables again.",
)
REPEATS = Entry(
    587,
    WARNING,
    "The restart point holds for all of {engine}, so {queues} will get transactions again that were already sent.",
    "lsn and maxcmtseq apply to every send queue. Check the conflict actions of those targets, and that the "
    "readers of publishing queues can take repeats.",
)
COPY = Entry(
    588,
    DONE,
    "Unless Q Apply is down, keep it off the targets:\n{before}\nNow copy every table that is sent on {queues}. "
    "Afterwards stop {engine} if it runs. Then do this, in order; if Q Apply is down, start it last.\n{after}",
    "The restart point is before every transaction that the copy can miss. Keep the logs from then on. "
    "Messages from before the restart would meet the copy as conflicts, and could be skipped. "
    "A table on those queues that is not copied may lose changes: RECVQ= names one queue, and protects the others.",
)
COPY_TIME = Entry(
    589,
    DONE,
    "From a time, which is UTC:\n{parameters}\nIt is {local} at the source ({zone}): {basis}.",
    "Q Capture takes a time from Db2 11.5.8 on LUW. Where the clocks may have gone back since, the earlier reading "
    "is given.",
)
COPY_POSITION = Entry(
    590,
    DONE,
    "From a log position, which any Q Capture takes:\n{parameters}",
    "Q Capture recorded this restart position before the copy, so no transaction that was still open began before it.",
)
WHICH_DIRECTION = Entry(
    591,
    REFUSED,
    "{end} replicates in both directions. Say which one is to restart:\n"
    "DIRECTION=OUT for {out}\nDIRECTION=IN for {into}",
    "After a restore of this server, it is DIRECTION=IN. RECVQ= also settles it, if only one direction has that queue.",
)
