"""From results to ratings, rankings and verdicts."""
