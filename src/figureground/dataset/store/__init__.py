"""A job's store: its source annotations, the machine's results and people's edits, joined by lasting keys.

No record is ever deleted. One that no longer applies is passed over, and applies again if its photo or its
annotation comes back.
"""
