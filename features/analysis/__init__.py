"""What a store says about its pages: sites, neighbours, duplicates and the report."""
