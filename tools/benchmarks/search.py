"""Time one query against a large gallery of seeded unit rows: exactly, and from FAISS's shortlist."""

import argparse
import statistics

import torch
import torch.nn.functional as F
from measure import measure, print_table

from reidtools.apis.nearest import Shortlist, exact_nearest

QUERIES, TIMED, PER_IDENTITY = 200, 20, 20


def time_search(rows: int, width: int, separation: float) -> list[str]:
    """`separation` scales an identity's centre against its noise; at 0 the rows are pure noise, the hardest case."""
    torch.manual_seed(0)
    vectors = torch.randn(rows + QUERIES, width)
    centres = separation * torch.randn(rows // PER_IDENTITY, width)
    for part in vectors.split(len(centres)):
        F.normalize(part.add_(centres[: len(part)]), out=part)
    gallery, queries = (part.numpy() for part in vectors.split(rows))
    building = measure(lambda: Shortlist.build(gallery))
    searches = exact_nearest, building.result.nearest
    wanted, found = (search(queries, gallery, 10)[1] for search in searches)
    recall = statistics.mean(len(set(one) & set(other)) / 10 for one, other in zip(wanted, found, strict=True))
    times = [
        statistics.median(
            measure(lambda s=search, q=query: s(q[None], gallery, 10)).seconds for query in queries[:TIMED]
        )
        for search in searches
    ]
    return [*(f"{1000 * seconds:.1f}" for seconds in times), f"{recall:.3f}", f"{building.seconds:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, default=512)
    args = parser.parse_args()
    cases = {"20 rows an identity": 0.8, "pure noise": 0.0}
    table = [[name, *time_search(args.rows, args.width, separation)] for name, separation in cases.items()]
    print_table(["Gallery", "Exact, ms", "Shortlist, ms", "Recall@10", "Building, s"], table)
