"""Each job's own pictures and tables."""

from collections.abc import Callable, Iterator

from netwright.estimators import AnomalyDetector, Forecaster, LanguageModel, Perceptron
from netwright.estimators.answering import Answers
from netwright.estimators.coding import Coder
from netwright.estimators.decoding import DecodingEstimator
from netwright.explain.evidence import Evidence
from netwright.explain.exhibits import answers, forecasts, texts, unlabelled
from netwright.explain.exhibits.exhibit import Exhibit

_JOBS: dict[type, Callable[[Evidence], Iterator[Exhibit]]] = {
    Answers: answers.exhibits,
    Perceptron: answers.exhibits,
    Forecaster: forecasts.exhibits,
    LanguageModel: texts.of_language,
    DecodingEstimator: texts.of_decoder,
    Coder: unlabelled.of_codes,
    AnomalyDetector: unlabelled.of_anomalies,
}


def exhibits_for(evidence: Evidence) -> Iterator[Exhibit]:
    """Those of the model's job."""
    for kind, exhibits in _JOBS.items():
        if isinstance(evidence.model, kind):
            yield from exhibits(evidence)
