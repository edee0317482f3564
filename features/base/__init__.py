"""What every other package needs: errors, limits and URLs."""
