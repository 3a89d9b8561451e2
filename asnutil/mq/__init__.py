"""The MQ objects that replication needs: written as MQSC, and checked against MQ's own text. MQ is never called."""
