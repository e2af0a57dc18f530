"""Make `home/` with release f779d7f itself. Run this from a checkout of that commit:

PYTHONPATH=. python PATH/TO/tests/released/make_fixtures.py
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path("/tmp/asrcore-home")  # job.json records this path, and the tests replace it
MANIFEST = "asrcore/examples/manifest.jsonl"
CORPORA = ["--train", MANIFEST, "--valid", MANIFEST]


def asrcore(*arguments):
    return subprocess.Popen([sys.executable, "-m", "asrcore", *map(str, arguments)])


def wait_for(condition):
    while not condition():
        time.sleep(0.01)


def train(name, recipe, *settings, stop):
    out = HOME / "models" / name
    process = asrcore("train", recipe, *CORPORA, "--out", out, *(f"--set={s}" for s in settings))
    if stop:
        wait_for((out / ".training").exists)
        process.send_signal(signal.SIGINT)
    assert process.wait() == (130 if stop else 0)


def stop_a_workbench_run():
    from asrcore.training.phrases import Phrase, save_phrases
    from asrcore.training.workbench import Design, Material, OwnRun, new_folder, train_arguments

    from asrcore.corpora.examples import example_clips
    from asrcore.sound.audio import Recording

    starts = [(" ".join(u.text.split()[:2]), u.read().samples[:12_000]) for u in example_clips()]
    saved = save_phrases([Phrase(text, Recording(samples)) for text, samples in starts[:3]])
    material = Material("bigru", saved.material.train, saved.material.valid, 2)
    design = Design("lstm", 1, 8, False, "13 MFCCs", "adamw", 0.01, 10.0)
    run = OwnRun(new_folder("workbench"))
    run.start(train_arguments(design, material, run.path))
    wait_for((run.path / ".training").exists)
    run.job.stop()
    wait_for(lambda: not run.busy)


if __name__ == "__main__":
    os.environ["ASRCORE_HOME"] = str(HOME)
    HOME.mkdir()
    small = ["network.units=6", "network.layers=1"]
    train("finished", "gru", *small, "training.epochs=2", stop=False)
    train("stopped", "bigru", *small, stop=True)
    train("predictor", "pprnn", "network.hidden=8", "task.steps=24", "task.rows=2", stop=True)
    stop_a_workbench_run()
    assert asrcore("evaluate", MANIFEST, "--model", "bigru", "--save").wait() == 0
    assert asrcore("lm", MANIFEST, "--closed", "--out", HOME / "language-model").wait() == 0
    shutil.rmtree(HOME / "cache")
    shutil.move(HOME, Path(__file__).with_name("home"))
