"""Checks affectid's answers against other programs and against annotations: agreement.py DATA [PART…]

It exits with 1 if an answer that should agree does not.
"""

import csv
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import result, run, synthetic_songs, write_tables

# isort: split
import numpy as np
from scipy import signal
from scipy.io import loadmat

failures: list[str] = []


def check(what: str, figures: str, holds: bool) -> None:
    print(f"{what:52} {figures}{'' if holds else '   FAILS'}", flush=True)
    if not holds:
        failures.append(what)


def columns(text: str) -> dict[str, Any]:
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: np.array([row[name] or "nan" for row in rows], float) for name in rows[0] if name != "song"}


def rerun(peer: Any, u: Any, y: Any, rows: int) -> Any:
    """The errors of SIPPY's coefficients from rest, as ours are. Its own fit starts from the measured output."""
    pairs = list(zip(peer.G.num[0], peer.G.den[0], strict=True))
    if max(abs(np.roots(pairs[0][1]))) >= 1:
        return None
    response = sum(signal.lfilter(np.pad(b, (len(f) - len(b), 0)), f, u[:, i]) for i, (b, f) in enumerate(pairs))
    return signal.lfilter([1], peer.H.num[0][0], signal.lfilter(peer.H.den[0][0], [1], y - response)[-rows:])


def sippy(data: Path, scratch: Path) -> None:
    """One output at a time, since SIPPY's polynomial models do not couple them. Its theta is nk − 1."""
    from sippy_unipi import system_identification

    gas = np.array([line.split(",") for line in (data / "benchmarks/gas-furnace.csv").read_text().split()[1:]], float)
    glass = np.loadtxt(data / "benchmarks/glassfurnace.dat")
    for name, inputs, outputs, nk in (("gas", gas[:, :1], gas[:, 1:], 3), ("glass", glass[:, 1:4], glass[:, 4:], 1)):
        u, all_y, m = inputs - inputs.mean(0), outputs - outputs.mean(0), inputs.shape[1]
        nb, theta = [[2] * m], [[nk - 1] * m]
        orders = {
            "ARX": [[2], nb, theta],
            "ARMAX": [[2], nb, [1], theta],
            "OE": [nb, [2], theta],
            "BJ": [nb, [1], [1], [2], theta],
        }
        models = "".join(f'[models.{method}]\nfamily = "{method.lower()}"\nnb = 2\nnk = {nk}\n' for method in orders)
        ratios: dict[str, list[float]] = {method: [] for method in orders}
        for output, y in enumerate(all_y.T):
            workspace = write_tables(scratch / f"{name}{output}", [(u, y[:, None])], models)
            for method, given in orders.items():
                fit = result("fit", workspace, "--model", method)
                peer = system_identification(y[None], u.T, method, **{f"{method}_orders": given})
                rows, model = fit["samples"], fit["model"]
                ours = model["noise_covariance"][0][0] * (rows - model["parameters"])
                errors = rerun(peer, u, y, rows) if method in ("OE", "BJ") else (y - np.ravel(peer.Yid))[-rows:]
                if errors is None:
                    print(f"{name} furnace, output {output + 1}: SIPPY's {method} is unstable, and is left out")
                else:
                    ratios[method].append(ours / (errors**2).sum())
        for method, values in ratios.items():
            holds = np.allclose(values, 1, atol=1e-6) if method == "ARX" else max(values) < 1.0001
            check(f"{name} furnace, {method}: our loss over SIPPY's", f"{min(values):.5f} to {max(values):.5f}", holds)

        # SIPPY's state-space model is scored by running its own predictor, on the rows that ours predicts.
        workspace = write_tables(scratch / name, [(u, all_y)], '[models.ss]\nfamily = "ss"\norder = 4\n')
        fit, peer = result("fit", workspace), system_identification(all_y.T, u.T, "N4SID", SS_fixed_order=4)
        predictor = (
            peer.A - peer.K @ peer.C,
            np.hstack([peer.B, peer.K]),
            peer.C,
            np.zeros((len(peer.C), m + len(peer.C))),
            1,
        )
        errors = (all_y - signal.dlsim(predictor, np.hstack([u, all_y]))[1])[-fit["samples"] :]
        ours = np.array(fit["model"]["noise_covariance"]) * (fit["samples"] - fit["model"]["parameters"])
        ratio = np.linalg.det(ours) / np.linalg.det(errors.T @ errors)
        check(f"{name} furnace, state space: our det over N4SID's", f"{ratio:.5f}", ratio < 1.0001)


def scikit_learn(data: Path, _: Path) -> None:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    path = data / "soundtracks/emotions.csv"
    table = columns(path.read_text())
    names = list(table)[4:]
    x, y = np.column_stack([table[name] for name in names]), table["Energy"]
    fixed = "--method svr --cost 2 --gamma 0.03"
    cases = (
        ("--method pls --components 3", PLSRegression(3), 1e-9),
        (fixed, SVR(C=2, gamma=0.03), 5e-3),
        (f"{fixed} --kernel polynomial", SVR(C=2, gamma=0.03, kernel="poly", degree=2, coef0=1), 5e-3),
    )
    for options, estimator, tolerance in cases:
        ours = result(
            "regress", path, "--target", "Energy", "--inputs", ",".join(names), "--repeats", 3, *options.split()
        )
        model = TransformedTargetRegressor(make_pipeline(StandardScaler(), estimator), transformer=StandardScaler())
        theirs = np.mean([cross_val_predict(model, x, y, cv=PredefinedSplit(folds)) for folds in ours["folds"]], 0)
        apart = abs(theirs - [song["predicted"] for song in ours["predictions"]]).max()
        check(f"regress {options[9:]}", f"held-out predictions differ by {apart:.1e}", apart < tolerance)


def simulate(model: dict[str, Any], u: Any) -> Any:
    """A blind simulation from an exported file, as the manual describes it."""
    system, dt = tuple(model[name] for name in "ABCD"), model["dt"].item()
    means, offsets = model["input_means"].ravel(), model["output_means"].ravel()
    if "taus" not in model:
        y = signal.dlsim((*system, dt), np.clip(u, *model["input_bounds"]) - means)[1] + offsets
        return np.clip(y, *model["output_bounds"])
    # An input that never varied has a deviation of 0, and leaves no impression.
    z = 1.5 * (u - means) / np.where(model["input_sds"] > 0, model["input_sds"], np.inf).ravel()
    impressions = np.average(z / np.hypot(1, z), 0, 1 - 0.9 * (np.arange(len(u)) + 0.5) / len(u))
    impressions = np.clip(impressions, *model["impression_bounds"])
    u = np.clip(u, np.median(u, 0) - model["input_swings"].ravel(), np.median(u, 0) + model["input_swings"].ravel())
    change = signal.dlsim((*system, dt), u - u.mean(0))[1]
    apart = np.clip(u.mean(0), *model["input_bounds"]) - means
    settled = change.mean(0) + model["gain"] @ apart
    level = offsets + model["carry"].ravel() * settled + model["impression"] @ impressions + model["offset"] @ apart
    decays = np.exp(-dt * np.arange(1, len(u) + 1)[:, None] / model["taus"].ravel())
    change += np.kron(np.r_[1, level], decays) @ model["start"].T
    return np.clip(level + change - change.mean(0), *model["output_bounds"])


def scipy_simulation(_: Path, scratch: Path) -> None:
    families, songs = ("arx", "armax", "oe", "bj", "ss", "lags", "schubert"), synthetic_songs(5, 120, 3)
    models = "".join(f'[models.{family}]\nfamily = "{family}"\nnk = {{ u0 = 0, u2 = 3 }}\n' for family in families)
    workspace = write_tables(scratch / "export", songs, models)
    for family in families:
        run("fit", workspace, "--model", family, "--save", scratch / "model.json", "--export", scratch / "model.mat")
        ours = columns(run("predict", scratch / "model.json", workspace / "u/00000.csv"))
        theirs = simulate(loadmat(scratch / "model.mat"), songs[0][0])
        apart = abs(theirs - np.column_stack([ours["y0"], ours["y1"]])).max()
        check(f"SciPy's simulation of an exported {family}", f"differs by {apart:.1e}", apart < 1e-6)


def f_measure(marked: Any, tracked: Any) -> float:
    """Within 70 ms, over the stretch that is marked."""
    tracked = tracked[(tracked > marked[0] - 0.07) & (tracked < marked[-1] + 0.07)]
    hits = (abs(tracked[:, None] - marked).min(0, initial=1.0) <= 0.07).sum()
    return float(2 * hits / (len(tracked) + len(marked)))


def beats(data: Path, _: Path) -> None:
    import essentia.standard as essentia

    clips = sorted((data / "gtzan").glob("*.mp3"))
    sets = {"GTZAN, not tuned on": clips[1::2], "GTZAN": clips}
    sets["GTZAN, classical"] = [clip for clip in clips if clip.name.startswith("classical")]
    sets |= {path.stem: [path] for path in sorted((data / "beats").glob("*.flac"))}
    scores = {}
    for path in {path for paths in sets.values() for path in paths}:
        # Both get ffmpeg's samples, so that no decoder's delay counts against either.
        command = ["ffmpeg", "-v", "0", "-i", str(path), "-ac", "1", "-ar", "44100", "-f", "f32le", "-"]
        samples = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "f4")
        marked = np.loadtxt(path.with_suffix(".beats"))[:, 0]
        both = np.array(result("beats", path)["beats"]), essentia.BeatTrackerDegara()(samples)
        scores[path] = [f_measure(marked, tracked) for tracked in both]
    for name, paths in sets.items():
        ours, theirs = np.mean([scores[path] for path in paths], 0)
        print(f"{f'Beats, {name}':52} F {ours:.2f}, Essentia's Degara {theirs:.2f}")


def proxies(data: Path, _: Path) -> None:
    table = columns(
        run("features", data / "vgmidi", "--set", "perceptual,nps_all,f0_all,art_all,midi_mode", "--per-song")
    )
    pairs = [(name, f"midi_{name}") for name in table if f"midi_{name}" in table]
    for audio, midi in [
        *pairs,
        ("speed", "nps_all"),
        ("pitch", "f0_all"),
        ("articulation", "art_all"),
        ("modality", "midi_mode"),
    ]:
        known = np.isfinite(table[midi])
        print(f"{f'{audio} against {midi}':52} r {np.corrcoef(table[audio][known], table[midi][known])[0, 1]:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sippy, scikit_learn, scipy_simulation, beats, proxies)}
    with tempfile.TemporaryDirectory() as folder:
        for chosen in sys.argv[2:] or parts:
            parts[chosen](Path(sys.argv[1]).resolve(), Path(folder))
    sys.exit(bool(failures))
