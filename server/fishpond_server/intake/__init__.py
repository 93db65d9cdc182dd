"""From what people hand in to bots: a course site's download, one upload, and a course's roster.

All of it happens outside the sandbox, so it runs nothing of an entry, and follows no link out of one.
"""
