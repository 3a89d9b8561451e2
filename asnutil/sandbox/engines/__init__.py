"""Stand-ins for Q Capture and Q Apply, which obey the control tables and move rows. turns.py is the way in.

They judge the programs' verdicts, so they read the control tables for themselves and use nothing of the model.
"""
