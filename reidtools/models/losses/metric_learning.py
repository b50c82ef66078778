"""Any loss of pytorch-metric-learning, from a config."""

import inspect
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest
from reidtools.registry import MODELS


@MODELS.register_module()
class MetricLearningLoss(nn.Module):
    """One of the library's losses on `embedding` (B, C) and `identity`.

    With `inputs=dict(reference=...)`, pairs are taken between `embedding` and that feature of the same samples.

    Args:
        loss: Such as `dict(type="ArcFaceLoss", margin=20)`. Distances, reducers, regularisers and inner losses are
            nested dicts of that form. `num_classes` and `embedding_size` are filled in.
        miner: Such as `dict(type="MultiSimilarityMiner")`.
    """

    def __init__(
        self, loss: Mapping[str, Any], in_channels: int, num_classes: int, miner: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        sizes = dict(embedding_size=in_channels, num_classes=num_classes)
        self.loss, self.miner = _built(loss, sizes), _built(miner, sizes)
        self.takes_labels = "labels" in inspect.signature(self.loss.forward).parameters

    def forward(self, embedding: Tensor, identity: Tensor, reference: Tensor | None = None) -> Tensor:
        if not self.takes_labels:
            if reference is None:
                name = type(self.loss).__name__
                raise ReIDError(f"{name} compares two features: name the second with inputs=dict(reference=...).")
            return self.loss(embedding, ref_emb=reference)
        other = {} if reference is None else dict(ref_emb=reference, ref_labels=identity)
        mined = {} if self.miner is None else dict(indices_tuple=self.miner(embedding, identity, **other))
        return self.loss(embedding, identity, **mined, **other)


def _built(setting: Any, sizes: Mapping[str, int]) -> Any:
    """`setting`, with each dict that has a `type` replaced by that object of the library."""
    from pytorch_metric_learning import distances, losses, miners, reducers, regularizers

    if isinstance(setting, list):
        return [_built(each, sizes) for each in setting]
    if not isinstance(setting, Mapping):
        return setting
    options = {key: _built(value, sizes) for key, value in setting.items()}
    if not (name := options.pop("type", None)):
        return options
    modules = (distances, losses, miners, reducers, regularizers)
    known = dict(member for module in modules for member in inspect.getmembers(module, inspect.isclass))
    if name not in known:
        raise ReIDError(f"pytorch-metric-learning has no '{name}'. {suggest(name, known)}")
    accepted = inspect.signature(known[name]).parameters
    try:
        return known[name](**{key: size for key, size in sizes.items() if key in accepted} | options)
    except (TypeError, AssertionError) as error:
        raise ReIDError(f"Cannot build pytorch-metric-learning's {name}: {error}") from error
