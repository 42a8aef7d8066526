"""Tables, figures, statistics and the page, built from run folders alone."""
