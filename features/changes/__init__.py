"""Comparing two versions of a page, and telling its own changes from its site's and from noise.

A worker compares each download with the stored version (`recording`). When the run ends, the
differences are counted over each host's pages (`verdicts`) and saved (`settlement`). A difference
that is taken for noise is kept with its reason, and in doubt it is a change.
"""
