"""Time reading an annotations.csv of growing size, and see what a forked loader worker copies of it."""

import os
import re
import tempfile
from pathlib import Path

from measure import in_fresh_process, measure, print_table

from reidtools.datasets.readers import CustomDataset


def private_megabytes() -> float:
    return int(re.findall(r"Private_Dirty:\s+(\d+)", Path("/proc/self/smaps_rollup").read_text())[0]) * 1024 / 1e6


def time_table(rows: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "annotations.csv").open("w") as stream:
            stream.write("path,identity,camera,modality\n")
            for n in range(rows):
                stream.write(f"site_{n % 9}/crops/{n // 20:06d}/{n:08d}.jpg,{n // 20:06d},cam{n % 12},rgb\n")
        seconds, gigabytes, records = measure(CustomDataset(folder).read)
    reader, writer = os.pipe()
    if not os.fork():
        before = private_megabytes()
        for row in range(rows):
            _ = records.path[row], records.identity[row]
        os.write(writer, f"{private_megabytes() - before:.1f}".encode())
        os._exit(0)
    return [f"{rows:,}", f"{seconds:.2f}", f"{gigabytes:.2f}", os.read(reader, 64).decode()]


if __name__ == "__main__":
    table = [in_fresh_process(time_table, rows) for rows in (10_000, 250_000, 500_000, 1_000_000)]
    print_table(["Rows", "Seconds", "Peak extra GB", "MB copied by a worker that reads every row"], table)
