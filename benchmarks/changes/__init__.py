"""Real changes found and false alarms, on real pages with model-written edits and noise."""
