"""What the tests share: servers, a way to run commands, and ready stores."""
