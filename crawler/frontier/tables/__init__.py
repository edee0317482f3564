"""The frontier's tables, and all SQL on them."""
