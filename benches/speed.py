"""Times affectid beside its peers on the same work, and alone where it has none: speed.py DATA [PART…]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from common import BINARY, processor_seconds, result, run, synthetic_songs, wall_seconds, write_tables

# isort: split
import numpy as np

ONE_CORE = ("--no-cache", "--jobs", 1)
RATE = 44_100


def versus(work: str, peer: float, ours: float) -> None:
    print(f"{work:58} peer {peer * 1e3:9.1f} ms   ours {ours * 1e3:8.2f} ms   {peer / ours:7.1f}x", flush=True)


def alone(work: str, seconds: float) -> None:
    print(f"{work:58} {seconds:.3f} s", flush=True)


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", "-threads", "1", *map(str, arguments)], check=True)


def peak_memory(work: str, *command: object) -> None:
    # A fresh interpreter, because a child's peak memory starts at its parent's.
    probe = "import os,subprocess as s,sys; print(os.wait4(s.Popen(sys.argv[1:],stdout=s.DEVNULL).pid,0)[2].ru_maxrss)"
    kilobytes = int(subprocess.check_output([sys.executable, "-c", probe, *map(str, command)]))
    print(f"{work:58} {kilobytes / 1024:.0f} MB", flush=True)


def features(data: Path, scratch: Path) -> None:
    import essentia.standard as essentia
    import librosa
    import opensmile
    import soundfile

    clips = [librosa.load(path, sr=RATE)[0] for path in sorted((data / "deam/audio").iterdir())[-18:]]
    music, wav, mp3 = np.concatenate(clips).clip(-1, 1), scratch / "music.wav", scratch / "music.mp3"
    soundfile.write(wav, music, RATE)
    ffmpeg("-i", wav, "-ac", 2, "-b:a", "192k", mp3)
    print(f"{len(music) / RATE:.0f} s of recorded music; the peers start from samples in memory")

    def by_librosa() -> None:
        short = abs(librosa.stft(music, n_fft=512, hop_length=512))
        for measure in (librosa.feature.spectral_centroid, librosa.feature.spectral_rolloff):
            measure(S=short, sr=RATE)
        np.linalg.norm(np.diff(short), axis=0)
        librosa.beat.beat_track(y=music, sr=RATE)

    def by_essentia() -> None:
        peaks, roughness = essentia.SpectralPeaks(minFrequency=20), essentia.Dissonance()
        long = [lambda frame: roughness(*peaks(frame)), essentia.ERBBands(inputSize=2049), essentia.Centroid()]
        short = [essentia.Centroid(), essentia.RollOff(), essentia.Flux()]
        for size, hop, shape, measures in ((4096, 1024, "hann", long), (512, 512, "hamming", short)):
            taper, transform = essentia.Windowing(type=shape), essentia.Spectrum()
            for samples in essentia.FrameGenerator(music, size, hop):
                spectrum = transform(taper(samples))
                for measure in measures:
                    measure(spectrum)
        essentia.BeatTrackerDegara()(music)

    def ours(path: Path, *options: object) -> float:
        return processor_seconds(lambda: run("features", path, *options, *ONE_CORE))

    thesis, smile = ours(wav), opensmile.Smile(opensmile.FeatureSet.ComParE_2016)
    versus("the thesis's 18 features / librosa's 7 of them", processor_seconds(by_librosa), thesis)
    versus("the thesis's 18 features / Essentia's nearest", processor_seconds(by_essentia, 1), thesis)
    compare = processor_seconds(lambda: smile.process_signal(music, RATE), 1)
    versus("all audio features / openSMILE's ComParE", compare, ours(wav, "--set", "audio"))
    (scratch / "beats.txt").write_text("1\n2\n")
    decoding = ours(mp3, "--set", "tempo", "--beats", scratch / "beats.txt")
    versus("decoding MP3 / ffmpeg", processor_seconds(lambda: ffmpeg("-i", mp3, "-f", "null", "-")), decoding)


def midi(data: Path, _: Path) -> None:
    import pretty_midi

    paths = sorted((data / "vgmidi/midi").iterdir())
    peer = processor_seconds(lambda: [pretty_midi.PrettyMIDI(str(path)).get_chroma(fs=4) for path in paths], 1)
    ours = processor_seconds(lambda: run("features", *paths, *ONE_CORE))
    versus(f"all MIDI features of {len(paths)} files / pretty_midi's chroma", peer, ours)


def numpy_folds(songs: list[tuple[Any, Any]]) -> None:
    """Ten-fold ARX from cross-products, with a blind simulation of every song through SciPy's filters."""
    from scipy.signal import lfilter

    designs = [np.column_stack([y[2:], y[1:-1], y[:-2], u[1:-1]]) for u, y in songs]
    products = np.array([sum(rows.T @ rows for rows in designs[fold::10]) for fold in range(10)])
    for fold, training in enumerate(products.sum(0) - products):
        weights = np.linalg.solve(training[2:, 2:], training[2:, :2])
        (a, b), (c, d) = np.stack([np.eye(2), -weights[:2].T, -weights[2:4].T], axis=-1)
        common = np.polysub(np.convolve(a, d), np.convolve(b, c))
        for rows in designs[fold::10]:
            p, q = (rows[:, 6:] @ weights[4:]).T
            for output, (own, other) in enumerate(((d, -b), (-c, a))):
                ((rows[:, output] - lfilter(own, common, p) - lfilter(other, common, q)) ** 2).sum()


def models(_: Path, scratch: Path) -> None:
    from sippy_unipi import system_identification as sippy

    def ours(workspace: Path, family: str, *phases: str) -> float:
        timings = (result("fit", workspace, "--model", family, "--jobs", 1)["seconds"] for _ in range(5))
        return min(sum(timing[phase] for phase in phases) for timing in timings)

    families = "".join(f'[models.{family}]\nfamily = "{family}"\n' for family in ("arx", "ss", "oe"))
    songs = synthetic_songs(6, 186)
    small, (u, y) = (
        write_tables(scratch / "6", songs, families),
        (np.vstack(part).T for part in zip(*songs, strict=True)),
    )
    ones, zeros = [1] * 18, [0] * 18
    peers = {
        "arx": lambda: sippy(y, u, "ARX", ARX_orders=[[2, 2], [ones, ones], [zeros, zeros]]),
        "ss": lambda: sippy(y, u, "N4SID", SS_fixed_order=2, SS_f=10),
        "oe": lambda: [sippy(row[None], u, "OE", OE_orders=[[ones], [2], [zeros]]) for row in y],
    }
    for family, peer in peers.items():
        versus(
            f"{family} at the thesis's size, synthetic / SIPPY", processor_seconds(peer, 2), ours(small, family, "fit")
        )
    for count, rows in ((140, 110), (1802, 60)):
        songs = synthetic_songs(count, rows)
        own = ours(write_tables(scratch / str(count), songs, families), "arx", "fit", "validate")
        versus(
            f"arx and ten folds, {count} synthetic songs / NumPy",
            processor_seconds(partial(numpy_folds, songs), 5),
            own,
        )


def svr(data: Path, _: Path) -> None:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.model_selection import GridSearchCV, RepeatedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    path = data / "soundtracks/emotions.csv"
    table = np.genfromtxt(path, delimiter=",", names=True)
    names = list(table.dtype.names or ())[4:]
    x, y = np.column_stack([table[name] for name in names]), table["Energy"]
    fixed = TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR(gamma=0.04)), transformer=StandardScaler())
    grid = {"regressor__svr__C": [0.25, 1, 4, 16], "regressor__svr__gamma": np.array([1, 4, 16]) / 16 / len(names)}
    tuned = GridSearchCV(fixed, grid, scoring="neg_mean_squared_error")
    for label, model, repeats, options in (
        ("fixed", fixed, 50, ("--cost", 1, "--gamma", 0.04)),
        ("tuned", tuned, 3, ()),
    ):
        command = ("regress", path, "--target", "Energy", "--inputs", ",".join(names), "--method", "svr", *options)
        peer = processor_seconds(
            partial(cross_val_score, model, x, y, cv=RepeatedKFold(n_splits=10, n_repeats=repeats)), 1
        )
        ours = processor_seconds(partial(run, *command, "--repeats", repeats, *ONE_CORE))
        versus(f"SVR, {label}, 10 folds × {repeats} / scikit-learn", peer, ours)


def wide(_: Path, scratch: Path) -> None:
    """Synthetic embeddings: 30 hidden signals, mixed into many noisy columns."""
    from scipy.signal import lfilter
    from sklearn.linear_model import Ridge
    from sklearn.metrics import r2_score
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rng = np.random.default_rng(0)
    for count, rows, columns in ((140, 110, 768), (60, 45, 6373)):
        mixing, gains, songs = rng.normal(size=(30, columns)) / 3, rng.normal(size=(30, 2)) / 5, []
        for _song in range(count):
            level, changes = rng.normal(size=30), lfilter([0.6], [1, -0.8], rng.normal(size=(rows, 30)), axis=0)
            felt = level @ gains + lfilter([0.3], [1, -0.7], changes @ gains + rng.normal(size=(rows, 2)), axis=0)
            inputs = (level + changes) @ mixing + rng.normal(size=(rows, columns))
            songs.append((inputs.round(3), felt + rng.normal(0, 0.5, 2)))
        u, y = (np.vstack(part) for part in zip(*songs, strict=True))
        folds = PredefinedSplit(np.repeat(np.arange(count) % 10, rows))
        # It gets the best of three ridges for the time of one, whereas affectid chooses its own inside each fold.
        ridges = [make_pipeline(StandardScaler(), Ridge(alpha=share * len(u))) for share in (0.3, 3, 30)]
        started = time.process_time()
        theirs = max(r2_score(y, cross_val_predict(model, u, y, cv=folds)) for model in ridges)
        peer = (time.process_time() - started) / len(ridges)
        ours = result("fit", write_tables(scratch / f"wide-{columns}", songs, ""), "--jobs", 1)
        seconds, r2 = ours["seconds"], np.mean([score["r2"] for score in ours["scores"]["held_out"].values()])
        versus(f"{columns} inputs, ten folds / scikit-learn's Ridge", peer, seconds["fit"] + seconds["validate"])
        print(f"  held-out R² {theirs:.3f} against our {r2:.3f}; our tables take {seconds['load']:.1f} s to read")


def earlier(data: Path, scratch: Path) -> None:
    """Beside another build of affectid, which $AFFECTID_BEFORE names, or else alone. Features are cached."""
    before, corpus = os.environ.get("AFFECTID_BEFORE"), scratch / "families"
    families = ("arx", "lags", "ss", "oe", "armax", "bj", "schubert")
    corpus.mkdir()
    for kind in ("audio", "ratings"):
        (corpus / kind).symlink_to(data / "vgmidi" / kind)
    tables = (f'[models.{name}]\nfamily = "{name}"\ninputs = "thesis"\ncentre = "song"\n' for name in families)
    patterns = '[songs]\naudio = "audio/{song}.mp3"\nratings = "ratings/{song}.csv"\n'
    (corpus / "workspace.toml").write_text(patterns + "".join(tables))

    def compare(work: str, seconds: Callable[[str], float]) -> None:
        if before:
            versus(work, seconds(before), seconds(BINARY))
        else:
            alone(work, seconds(BINARY))

    def refit(family: str, binary: str) -> float:
        timings = (json.loads(run("fit", corpus, "--model", family, "--json", binary=binary)) for _ in range(3))
        return float(min(timing["seconds"]["fit"] + timing["seconds"]["validate"] for timing in timings))

    def whole(command: tuple[object, ...], repeats: int, binary: str) -> float:
        return wall_seconds(partial(run, *command, binary=binary), repeats)

    for family in families:
        compare(f"{family} and ten folds, vgmidi", partial(refit, family))
    for name in ("vgmidi", "deam"):
        for binary in filter(None, (before, BINARY)):
            run("features", data / name, "--set", "all", binary=binary)
        for command in ("fit", "scan"):
            compare(f"{command} {name}", partial(whole, (command, data / name), 3))
    compare("features deam", partial(whole, ("features", data / "deam", "--no-cache"), 1))
    compare(
        "default SVR, deam", partial(whole, ("regress", data / "deam", "--target", "arousal", "--method", "svr"), 1)
    )
    for inputs, outputs in ((18, 2), (18, 4), (18, 8), (260, 2)):
        folder = write_tables(scratch / f"search-{inputs}-{outputs}", synthetic_songs(30, 110, inputs, outputs), "")
        compare(f"search, {inputs} inputs, {outputs} outputs", partial(whole, ("search", folder, "--no-save"), 1))


def commands(data: Path, scratch: Path) -> None:
    for name in ("vgmidi", "deam"):
        workspace = data / name
        run("search", workspace, "--no-save", "--max-inputs", 1, "--prior", "general")
        for command, *options in (
            ("fit",),
            ("effects",),
            ("steps",),
            ("scan",),
            ("search", "--no-save"),
            ("report", "-o", scratch / "r.html"),
        ):
            alone(f"{command} {name}, features cached", wall_seconds(partial(run, command, workspace, *options)))
    for jobs in (1, 2):
        measure = partial(run, "features", data / "deam", "--no-cache", "--jobs", jobs)
        alone(f"features deam --jobs {jobs}", wall_seconds(measure))


def scale(data: Path, scratch: Path) -> None:
    for count in (1800, 18_000):
        workspace = write_tables(scratch / f"scale-{count}", synthetic_songs(count, 60), "[models.arx]\n")
        alone(f"fit, from loading {count} synthetic songs", wall_seconds(partial(run, "fit", workspace, "--json"), 2))
    long = scratch / "long.flac"
    ffmpeg("-stream_loop", -1, "-i", data / "beats/easy_example.flac", "-t", 3 * 3600, "-compression_level", 0, long)
    for chosen in ("thesis", "audio"):
        peak_memory(f"three hours of audio, set {chosen}", BINARY, "features", long, "--set", chosen, "--no-cache")


def write_listeners(folder: Path, listeners: int) -> Path:
    """20 synthetic songs of three minutes, with nine inputs and two outputs."""
    from scipy.signal import lfilter

    rng = np.random.default_rng(0)
    gains, offsets = rng.normal(1, 0.3, listeners), rng.normal(0, 0.5, listeners)
    for kind in ("features", "ratings"):
        (folder / kind).mkdir(parents=True)
    for song in range(20):
        times, inputs = np.arange(180), lfilter([0.6], [1, -0.8], rng.normal(size=(9, 180)))
        felt = lfilter([0, 0.3], [1, -0.7], inputs[:2] + 0.5 * inputs[2:4]) + rng.normal(size=(2, 1))
        noise = lfilter([0.3], [1, -0.9], rng.normal(size=(listeners, 2, 180)))
        curves = gains[:, None, None] * felt + offsets[:, None, None] + noise
        rows = np.vstack([np.column_stack([np.full(180, 1 + rater), times, *own]) for rater, own in enumerate(curves)])
        for kind, header, table in (
            ("features", "time," + ",".join(f"u{place}" for place in range(9)), np.column_stack([times, *inputs])),
            ("ratings", "rater,time,valence,arousal", rows),
        ):
            np.savetxt(folder / kind / f"s{song}.csv", table, "%.5g", ",", header=header, comments="")
    (folder / "raters.csv").write_text("rater,odd\n" + "".join(f"{1 + one},{one % 2}\n" for one in range(listeners)))
    patterns = 'features = "features/{song}.csv"\nratings = "ratings/{song}.csv"\nraters = "raters.csv"'
    (folder / "workspace.toml").write_text(f"[songs]\n{patterns}\n")
    return folder


def listeners(_: Path, scratch: Path) -> None:
    import pandas as pd
    import pingouin
    from statsmodels.regression.mixed_linear_model import MixedLM

    for count in (60, 600):
        folder = write_listeners(scratch / f"listeners-{count}", count)
        seconds = wall_seconds(partial(run, "listeners", folder, "--by", "odd", "--json"), 3)
        alone(f"listeners --by, {count} listeners on 20 songs", seconds)
    folder = scratch / "listeners-60"
    ours = result("listeners", folder)
    ratings = pd.concat(pd.read_csv(path).assign(song=path.stem) for path in (folder / "ratings").iterdir())
    means = ratings.groupby(["rater", "song"], as_index=False).mean().assign(everyone=1)
    factors = {"rater": "0 + C(rater)", "song": "0 + C(song)"}

    def by_statsmodels() -> Any:
        return MixedLM.from_formula("valence ~ 1", means, groups="everyone", vc_formula=factors).fit()

    fit = by_statsmodels()
    sds = [ours["mean_ratings"][0][key] for key in ("sd_listeners", "sd_songs", "sd_rest")]
    print("SDs of listeners, songs and the rest over MixedLM's:", sds / np.sqrt([*fit.vcomp, fit.scale]))
    icc = pingouin.intraclass_corr(ratings[ratings.song == "s0"], "time", "rater", "valence")["ICC"]
    print("ICCs less pingouin's:", ours["songs"][0]["icc"] - icc[1], ours["songs"][0]["icc_k"] - icc[4])
    bench = ["cargo", "bench", "--quiet", "--bench", "mixed_model", "--", str(folder)]
    seconds = float(subprocess.check_output(bench))
    versus("crossed mixed model, 60 listeners on 20 songs: MixedLM", wall_seconds(by_statsmodels, 3), seconds)


def write_long_songs(data: Path, folder: Path) -> Path:
    """3,000 songs of five minutes, with synthetic ratings. They are links to 15 recordings, so few are measured."""
    clips, rng = sorted((data / "deam/audio").iterdir()), np.random.default_rng(0)
    for kind in ("audio", "ratings"):
        (folder / kind).mkdir(parents=True)
    for song in range(3000):
        audio = folder / f"audio/{song}.wav"
        if song < 15:
            (folder / "clips").write_text("".join(f"file '{clip}'\n" for clip in clips[song::15]))
            joined = ("-f", "concat", "-safe", 0, "-i", folder / "clips")
            # The change of pitch keeps the general model from knowing them.
            ffmpeg(*joined, "-ac", 1, "-af", "asetrate=48000,aresample=22050,apad", "-t", 300, audio)
        else:
            audio.hardlink_to(folder / f"audio/{song % 15}.wav")
        table = np.column_stack([np.arange(300), rng.normal(0, 0.02, (300, 2)).cumsum(0)])
        np.savetxt(folder / f"ratings/{song}.csv", table, "%.4g", ",", header="time,valence,arousal", comments="")
    (folder / "workspace.toml").write_text('[songs]\naudio = "audio/{song}.wav"\nratings = "ratings/{song}.csv"\n')
    return folder


def workbench(data: Path, scratch: Path) -> None:
    small, medium, large = (
        write_tables(scratch / f"synthetic-{count}", synthetic_songs(count, rows, inputs), "[models.arx]\n")
        for count, rows, inputs in ((8, 110, 8), (20, 110, 8), (1802, 60, 18))
    )
    long = write_long_songs(data, scratch / "long")
    for arguments in ([small, medium, data / "vgmidi"], [data / "deam", large, "--linear"], [long, "--open"]):
        subprocess.run(["cargo", "bench", "--quiet", "--bench", "workbench", "--", *map(str, arguments)], check=True)
    again = ("cargo", "bench", "--quiet", "--bench", "workbench", "--", long, "--open", "--cached")
    peak_memory("opening those 3,000 songs again", *again)


if __name__ == "__main__":
    every_part = (features, midi, models, svr, wide, commands, earlier, scale, listeners, workbench)
    parts = {part.__name__: part for part in every_part}
    with tempfile.TemporaryDirectory() as folder:
        # A search that the user's cache remembers would take no time.
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        for chosen_part in sys.argv[2:] or parts:
            parts[chosen_part](Path(sys.argv[1]).resolve(), Path(folder))
