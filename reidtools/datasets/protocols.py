"""The protocols that follow from a table's own columns."""

import numpy as np

from reidtools.errors import ReIDError
from reidtools.structures import Modality, Protocol, Records, Split, Trial, number_names


def table_protocols(records: Records, with_text: bool) -> list[Protocol]:
    """`query` rows against `gallery` rows if the table has them, else the `test` rows among themselves."""
    query, gallery, test = (records.rows(split) for split in (Split.QUERY, Split.GALLERY, Split.TEST))
    if not len(query) and not len(gallery):
        return among_themselves(records, test, with_text)
    if len(test) and len(query) and len(gallery):
        raise ReIDError(
            f"{records.root} has query, gallery and test rows, so it is unclear what to search. "
            "Make the test rows query, gallery or val."
        )
    query, gallery = query if len(query) else test, gallery if len(gallery) else test
    if not len(query) or not len(gallery):
        raise ReIDError(f"{records.root} has {len(query)} query and {len(gallery)} gallery rows; both are needed.")
    return [_protocol(records, "query-to-gallery", query, gallery, with_text)]


def among_themselves(records: Records, rows: np.ndarray, with_text: bool) -> list[Protocol]:
    """Captions query images; or infrared queries RGB, then the reverse; or each image queries the rest."""
    if not len(rows):
        return []
    if with_text:
        return [_protocol(records, "text-to-image", rows, rows, with_text)]
    rgb, ir = (rows[records.modality[rows] == modality] for modality in Modality)
    if len(rgb) and len(ir):
        return [_protocol(records, "ir-to-rgb", ir, rgb), _protocol(records, "rgb-to-ir", rgb, ir)]
    return [_protocol(records, "each-to-rest", rows, rows)]


def _protocol(records: Records, name: str, query: np.ndarray, gallery: np.ndarray, with_text: bool = False) -> Protocol:
    gallery = records.distinct_images(gallery)
    if with_text:
        return Protocol(name, "plain", [Trial(query, gallery)], text_queries=True)
    trial = Trial(records.distinct_images(query), gallery)
    if records.camera is not None:
        # An RGB and an infrared sensor are two cameras, even where they share a housing and a name.
        return Protocol(name, "market", [trial], records.camera * len(Modality) + records.modality)
    rows = np.union1d(*trial)
    files = np.zeros(len(records), np.int64)
    files[rows] = number_names(records.path[rows].tolist())[0]
    if np.isin(files[trial.query], files[gallery]).any():
        # With each file as its own camera, the rule ignores just the query's own image.
        return Protocol(f"{name}-no-cameras", "market", [trial], files)
    return Protocol(name, "plain", [trial])
