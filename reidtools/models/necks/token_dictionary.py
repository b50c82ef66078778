"""The token dictionary of the hybrid-token method."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.gather import gather_batch
from reidtools.registry import MODELS


@MODELS.register_module()
class TokenDictionary(nn.Module):
    """Adds a prior, read from M learned atoms, to the global token g (B, C).

        a  = softmax_m(cos(Wq g, Wk E_m) (1 + clamp(s_m, 0, 1) ln M))
        g' = g + gamma sum_m a_m Wv E_m

    In training the atoms D are first corrected with the mean of g over the batch of all ranks:

        C_m = rho_m D_m + (1 - rho_m) mean(g),  rho = sigmoid(r)
        E   = mu E_old + (1 - mu) C

    E is used with its gradient and stored detached. Evaluation reads the stored E, so no embedding depends on
    its batch.

    Args:
        atoms: M.
        adjustment, retention, gain: The starting values of s, r and gamma.
        momentum: mu.
    """

    average: Tensor

    def __init__(
        self,
        in_channels: int,
        atoms: int = 64,
        adjustment: float = 0.5,
        retention: float = 0.0,
        gain: float = 0.01,
        momentum: float = 0.9,
    ) -> None:
        super().__init__()
        self.momentum = momentum
        self.atoms = nn.Parameter(torch.randn(atoms, in_channels) * in_channels**-0.5)
        self.adjustment = nn.Parameter(torch.full((atoms,), float(adjustment)))
        self.retention = nn.Parameter(torch.full((atoms, 1), float(retention)))
        self.gain = nn.Parameter(torch.tensor(float(gain)))
        self.query, self.key, self.value = (nn.Linear(in_channels, in_channels, bias=False) for _ in range(3))
        self.register_buffer("average", self.atoms.detach().clone())

    def forward(self, embedding: Tensor) -> Tensor:
        atoms = self._updated_average(embedding) if self.training else self.average
        cosine = F.normalize(self.query(embedding)) @ F.normalize(self.key(atoms)).T
        weights = (cosine * (1 + self.adjustment.clamp(0, 1) * math.log(len(atoms)))).softmax(dim=1)
        return embedding + self.gain * weights @ self.value(atoms)

    def _updated_average(self, embedding: Tensor) -> Tensor:
        # The mean is a statistic, like BN's running mean: the task gradient trains D and r, not g through it.
        mean = gather_batch(embedding.detach()).mean(dim=0)
        corrected = torch.lerp(mean, self.atoms, self.retention.sigmoid())
        average = self.momentum * self.average + (1 - self.momentum) * corrected
        self.average.copy_(average.detach())
        return average
