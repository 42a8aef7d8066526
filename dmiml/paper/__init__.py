"""The tables and figures of the DMIML paper, computed afresh and set beside the published ones."""
