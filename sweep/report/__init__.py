"""From any source of results to one tidy table, and from there to findings and figures."""
