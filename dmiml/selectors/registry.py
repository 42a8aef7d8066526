"""Every built-in method. Adding one takes a function and a line here."""

from typing import NamedTuple


class Entry(NamedTuple):
    function: str  # module.function within this package, imported on first use
    title: str
    citation: str


_DMIML = "Dynamic mutual information-based feature selection for multi-label learning, 2023"
_MIMF = "Lee and Kim, Mutual information-based multi-label feature selection using interaction information, 2015"
_PMU = "Lee and Kim, Feature selection for multi-label classification using multivariate mutual information, 2013"
_SUPPLEMENT = "Zhang et al., Multi-label feature selection considering label supplementation, 2021"
_JMI = "Sechidis et al., Information theoretic feature selection in multi-label data through composite likelihood, 2014"

METHODS = {
    "dmiml-d3": Entry("dmiml.d3", "DMIML_D3", _DMIML),
    "dmiml-d2l": Entry("dmiml.d2l", "DMIML_D2L", _DMIML),
    "dmiml-m": Entry("dmiml.mixed", "DMIML-M", _DMIML),
    "mimf-d3": Entry("mimf.d3", "MIMF_D3", _PMU),
    "mimf-d2f": Entry("mimf.d2f", "MIMF_D2F", _MIMF),
    "ela-chi": Entry(
        "transformation.ela_chi",
        "ELA+Chi",
        "Chen et al., Document transformation for multi-label feature selection in text categorization, 2007",
    ),
    "ppt-chi": Entry(
        "transformation.ppt_chi",
        "PPT+Chi",
        "Read, A pruned problem transformation method for multi-label classification, 2008",
    ),
    "lrfs": Entry(
        "redundancy.lrfs",
        "LRFS",
        "Zhang, Liu and Gao, Distinguishing two types of labels for multi-label feature selection, 2019",
    ),
    "dmiml-d3-repro": Entry("dmiml.d3_repro", "DMIML_D3 (repro)", _DMIML),
    "mimf-d2f-repro": Entry("mimf.d2f_repro", "MIMF_D2F (repro)", _DMIML),
    "ppt-mi": Entry(
        "transformation.ppt_mi",
        "PPT+MI",
        "Doquire and Verleysen, Feature selection for multi-label classification problems, 2011",
    ),
    "scls": Entry(
        "redundancy.scls",
        "SCLS",
        "Lee and Kim, SCLS: multi-label feature selection based on scalable criterion for large label set, 2017",
    ),
    "fimf": Entry(
        "mimf.fimf",
        "FIMF",
        "Lee and Kim, Fast multi-label feature selection based on information-theoretic feature ranking, 2015",
    ),
    "ami": Entry(
        "redundancy.ami",
        "AMI",
        "Lee, Lim and Kim, Approximating mutual information for multi-label feature selection, 2012",
    ),
    "atr": Entry(
        "redundancy.atr",
        "ATR",
        "Eskandari and Ghassabi, Multi-label feature selection using adaptive and transformed relevance, 2023",
    ),
    "igmf": Entry("transformation.igmf", "IGMF", "Li et al., Multi-label feature selection via information gain, 2014"),
    "mdmr": Entry(
        "redundancy.mdmr",
        "MDMR",
        "Lin et al., Multi-label feature selection based on max-dependency and min-redundancy, 2015",
    ),
    "lsmfs": Entry("redundancy.lsmfs", "LSMFS", _SUPPLEMENT),
    "mlsmfs": Entry("redundancy.mlsmfs", "MLSMFS", _SUPPLEMENT),
    "single-jmi": Entry("conditional.single_jmi", "Single-JMI", _JMI),
    "joint-jmi": Entry("conditional.joint_jmi", "Joint-JMI", _JMI),
    "cmim": Entry(
        "conditional.cmim", "CMIM", "Fleuret, Fast binary feature selection with conditional mutual information, 2004"
    ),
    "relieff": Entry("relieff.relieff", "ReliefF", "Spolaôr et al., ReliefF for multi-label feature selection, 2013"),
    "rfs": Entry(
        "sparse_learning.rfs",
        "RFS",
        "Nie et al., Efficient and robust feature selection via joint l2,1-norms minimization, 2010",
    ),
    "mifs": Entry("sparse_learning.mifs", "MIFS", "Jian et al., Multi-label informed feature selection, 2016"),
    "grro": Entry(
        "sparse_learning.grro",
        "GRRO",
        "Zhang et al., Multi-label feature selection via global relevance and redundancy optimization, 2020",
    ),
    "random": Entry("chance.random", "Random", ""),
    "forward-regression": Entry(
        "regression.forward_regression",
        "Forward regression",
        "Chen, Billings and Luo, Orthogonal least squares methods and their application to non-linear system"
        " identification, 1989",
    ),
    "auto": Entry("auto.auto", "Auto", "dmiml's own; see docs/auto.md"),
}
ALIASES = {"pmu": "mimf-d3", "d2f": "mimf-d2f"}
DEFAULT_METHODS = tuple(METHODS)[:8]
