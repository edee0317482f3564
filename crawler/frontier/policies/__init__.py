"""What is worth fetching, and when: caps, back-off, traps, revisits and losses."""
