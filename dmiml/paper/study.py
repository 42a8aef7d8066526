"""What the paper compared, and which of our methods stands for each of its columns."""

DATASETS = ("enron", "genbase", "medical", "scene")
COLUMNS = {
    "DMIML_D3": "dmiml-d3-repro",
    "DMIML_D2L": "dmiml-d2l",
    "DMIML-M": "dmiml-m",
    "MIMF_D3": "mimf-d3",
    "MIMF_D2F": "mimf-d2f-repro",
    "ELA+Chi": "ela-chi",
    "PPT+Chi": "ppt-chi",
    # The tables of entropies name no score function.
    "DMIML": "dmiml-d3-repro",
    "MIMF": "mimf-d2f-repro",
}
PRINTED = {"dmiml-d3-repro": "dmiml-d3", "mimf-d2f-repro": "mimf-d2f"}
METHODS = (*dict.fromkeys(COLUMNS.values()), *PRINTED.values())
# A figure draws the columns of one table, for one metric.
FIGURES = {5: ("2", "subset_accuracy"), 6: ("2", "hamming_loss"), 7: ("3", "subset_accuracy"), 8: ("3", "hamming_loss")}
