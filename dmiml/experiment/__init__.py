"""Studies: their settings, folds and jobs, running them, and the run folder."""
