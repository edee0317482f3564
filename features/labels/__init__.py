"""From the labels of some rows to a prediction for every row."""
