"""Real applications on loopback, with their good days and their bad ones."""
