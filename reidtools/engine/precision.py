"""Which number format a model runs in."""

from dataclasses import dataclass

import torch

from reidtools.errors import ReIDError, suggest

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


@dataclass(frozen=True)
class Precision:
    name: str
    device: torch.device

    @classmethod
    def choose(cls, setting: str, device: torch.device) -> Precision:
        """`auto` is bf16 where the hardware has it natively; else fp16 on CUDA and fp32 on a CPU."""
        if setting == "auto":
            setting = "bf16" if _has_bf16(device) else "fp16" if device.type == "cuda" else "fp32"
        if setting not in DTYPES:
            raise ReIDError(f"There is no precision '{setting}'. {suggest(str(setting), [*DTYPES, 'auto'])}")
        return cls(setting, device)

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.name]

    def autocast(self) -> torch.autocast:
        mixed = self.name != "fp32"
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)

    def __str__(self) -> str:
        hardware = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "the CPU"
        return f"{self.name} on {hardware}"


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))
