"""What a store says about its pages: their neighbours, and the report."""
