"""The server's logic with no I/O. It is handed the time, ids and dice, and it fills outboxes."""
