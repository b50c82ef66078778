"""Time evaluation beside the peers, on seeded features. Work whose peer is not given is timed alone."""

import argparse
import contextlib
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from measure import Measurement, from_file, in_fresh_process, measure, print_table, use_peer

from reidtools.evaluation import evaluate

# FastReID holds about 24 bytes for each pair, so it gets its queries in parts that fit in memory.
PEER_PAIRS = 200_000_000


class Case(NamedTuple):
    peer: str | None
    queries: int
    gallery: int
    identities: int
    separated: bool = True
    width: int = 2048
    rerank: bool = False
    trials: int = 1


CASES = {
    "market": Case("fastreid", 3368, 15913, 750),
    "market-random": Case("fastreid", 3368, 15913, 750, separated=False),
    "market-many-matches": Case("fastreid", 3368, 15913, 30),
    "market-many-random": Case("fastreid", 3368, 15913, 30, separated=False),
    "market-512": Case("fastreid", 3368, 15913, 750, width=512),
    "small": Case("fastreid", 300, 2000, 100),
    "msmt": Case("fastreid", 11659, 82161, 3060),
    "sysu": Case("agw", 3803, 301, 96, trials=10),
    "sysu-random": Case("agw", 3803, 301, 96, separated=False, trials=10),
    "rerank-market": Case("torchreid", 3368, 15913, 750, rerank=True),
    "rerank-market-random": Case(None, 3368, 15913, 750, separated=False, rerank=True),
    "rerank-msmt": Case(None, 11659, 82161, 3060, rerank=True),
    "gallery-250k": Case(None, 2000, 250_000, 12_500, width=128),
    "gallery-500k": Case(None, 2000, 500_000, 25_000, width=128),
    "gallery-1m": Case(None, 2000, 1_000_000, 50_000, width=128),
}
Side = tuple[torch.Tensor, np.ndarray, np.ndarray]


def draw(case: Case) -> list[Side]:
    """The queries, then each trial's gallery: (features, identities, cameras)."""
    torch.manual_seed(0)
    centres = torch.randn(case.identities, case.width) * (2.2 * case.width**-0.25 if case.separated else 0.01)
    sides = []
    for count in (case.queries, *[case.gallery] * case.trials):
        identity = torch.randint(case.identities, (count,))
        features = centres[identity].add_(torch.randn(count, case.width))
        sides.append((features, identity.numpy(), torch.randint(1, 7, (count,)).numpy()))
    return sides


def ours(case: Case, query: Side, gallery: Side, _: Path | None) -> float:
    features = query[0].cuda() if torch.cuda.is_available() else query[0]
    labels, protocol = (query[1], gallery[1], query[2], gallery[2]), "sysu" if case.peer == "agw" else "market"
    return evaluate(features, gallery[0], *labels, protocol, case.rerank)["rerank/mAP" if case.rerank else "mAP"]


def fastreid(case: Case, query: Side, gallery: Side, folder: Path) -> float:
    from fastreid.evaluation.rank import IS_CYTHON_AVAI, evaluate_rank
    from fastreid.utils.compute_dist import build_dist

    assert IS_CYTHON_AVAI, "build FastReID's Cython ranking first, as its INSTALL.md says"
    precisions, step = [], PEER_PAIRS // case.gallery
    for start in range(0, case.queries, step):
        features, identity, camera = (column[start : start + step] for column in query)
        distances = build_dist(features, gallery[0], "cosine")
        precisions.extend(evaluate_rank(distances, identity, gallery[1], camera, gallery[2])[1])
    return 100 * float(np.mean(precisions))


def agw(case: Case, query: Side, gallery: Side, folder: Path) -> float:
    from eval_metrics import eval_sysu

    distances = -np.matmul(F.normalize(query[0]).numpy(), F.normalize(gallery[0]).numpy().T)
    with contextlib.redirect_stdout(io.StringIO()):
        return 100 * eval_sysu(distances, query[1], gallery[1], query[2], gallery[2])[1]


def torchreid(case: Case, query: Side, gallery: Side, folder: Path) -> float:
    """Its distances and re-ranking. The ranking after them is ours, so its slow pure-Python one is not counted."""
    from reidtools.evaluation.api import pair_up
    from reidtools.evaluation.ranking import rank_queries

    squared = from_file(folder / "torchreid/metrics/distance.py", "compute_distance_matrix")
    re_ranking = from_file(folder / "torchreid/utils/rerank.py", "re_ranking")
    q, g = F.normalize(query[0]), F.normalize(gallery[0])
    # re_ranking squares what it is given.
    distances = re_ranking(*(squared(*pair).clamp_(min=0).sqrt_().numpy() for pair in ((q, g), (q, q), (g, g))))
    matches = pair_up(query[1], gallery[1], query[2], gallery[2], "market")
    return rank_queries(lambda rows: -torch.from_numpy(distances[rows].copy()), matches).summary()["mAP"]


def time_case(case: Case, folder: Path | None) -> Measurement:
    """The peer's work if its `folder` is given, else ours."""
    if folder:
        use_peer(folder)
    work = globals()[case.peer if folder else "ours"]
    warm_up = case._replace(queries=50, gallery=100, identities=10, trials=1)
    work(warm_up, *draw(warm_up), folder)
    query, *galleries = draw(case)
    is_quick = case.queries * case.gallery < 1e8 and not case.rerank and not (folder and case.trials > 1)
    return measure(lambda: np.mean([work(case, query, each, folder) for each in galleries]), 2 if is_quick else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in ("fastreid", "agw", "torchreid"):
        parser.add_argument(f"--{peer}", type=Path, metavar="CHECKOUT")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args, rows = parser.parse_args(), []
    for name in args.cases:
        case = CASES[name]
        own = in_fresh_process(time_case, case, None)
        rows.append([name, f"{own.seconds:.2f}", f"{own.extra_gigabytes:.2f}", f"{own.result:.2f}"])
        if case.peer and (folder := getattr(args, case.peer)):
            peer = in_fresh_process(time_case, case, folder)
            figures = (peer.seconds, peer.extra_gigabytes, peer.result)
            rows[-1] += [case.peer, *(f"{value:.2f}" for value in figures), f"{peer.seconds / own.seconds:.1f}x"]
        print(*rows[-1], flush=True)
    print_table(["Case", "Seconds", "Extra GB", "mAP", "Peer", "Seconds", "Extra GB", "mAP", "Speed-up"], rows)


if __name__ == "__main__":
    main()
