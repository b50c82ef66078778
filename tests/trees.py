"""Stand-in trees in the benchmarks' layouts. Readers open no image, so most files may stay empty."""

from itertools import product

from scipy.io import loadmat

from tests.helpers import write_image


def touch(root, paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def sysu_lists(root, train, test):
    for name, identities in dict(train=train[:-2], val=train[-2:], test=test).items():
        write_lines(root / f"exp/{name}_id.txt", [",".join(map(str, identities))])


def small_sysu(root, train=8, test=3):
    sysu_lists(root, range(1, train + 1), range(train + 1, train + test + 1))
    for identity, camera in product(range(1, train + test + 1), range(1, 7)):
        write_image(root / f"cam{camera}/{identity:04d}/0001.jpg")
    return root


def full_sysu(root, split_folder):
    """Every file of SYSU-MM01, from the image counts in its official draws."""
    train, test = (loadmat(split_folder / f"{name}_id.mat")["id"].ravel().tolist() for name in ("train", "test"))
    for camera, cells in enumerate(loadmat(split_folder / "rand_perm_cam.mat")["rand_perm_cam"][:, 0], 1):
        for identity, draws in enumerate(cells[:, 0], 1):
            touch(
                root, (f"cam{camera}/{identity:04d}/{n + 1:04d}.jpg" for n in range(draws.shape[1] * bool(draws.size)))
            )
    # The validation identities are in neither file: they are the others that both modalities saw.
    rgb, ir = ({int(folder.name) for folder in root.glob(f"cam[{cameras}]/*")} for cameras in ("1245", "36"))
    sysu_lists(root, sorted((rgb & ir) - set(test) | set(train)), test)
    return root


def regdb(root, people=16, trials=2):
    for trial, (half, split), kind in product(
        range(1, trials + 1), enumerate(("train", "test")), ("visible", "thermal")
    ):
        chosen = [person for person in range(people) if (person >> (trial - 1)) % 2 == half]
        paths = [(f"{kind.title()}/{person}/{n}.bmp", label) for label, person in enumerate(chosen) for n in range(2)]
        write_lines(root / f"idx/{split}_{kind}_{trial}.txt", (f"{path} {label}" for path, label in paths))
        for path, _ in paths:
            write_image(root / path)
    return root
