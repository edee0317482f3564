"""Train the noise model, and measure it against its peers."""
