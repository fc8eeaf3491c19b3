"""The way to a device from Python and the programs. tests/device/ checks its sums."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import liblmo
import liblmo.torch
import numpy as np
import pytest
import torch
from liblmo import _context, _core

DEVICE = os.environ.get("LMO_TEST_DEVICE", "opencl:0")


@pytest.fixture
def large(random):
    return random.normal(size=(2, 4000, 3)).astype(np.float32) + np.float32([[[0]], [[1]]])


class OnCard(torch.Tensor):
    is_cuda = True

    def get_device(self):
        return 63


def test_a_context_takes_any_device_that_is_listed():
    context = liblmo.Context()
    assert context.device == "cpu"
    for name in liblmo.devices():
        context.device = name
        assert f"device={name!r}" in repr(context)
    with pytest.raises(ValueError, match=f"no device .cuda.*{DEVICE}"):
        liblmo.Context(device="cuda")
    if "gpu:0" not in liblmo.devices():
        with pytest.raises(RuntimeError, match="no GPU; install"):
            liblmo.Context(device="gpu")


def test_a_task_says_that_the_device_ran_and_agrees_with_the_processor(large):
    settings = {"exact": True, "steps": 0, "precision": "f32"}
    found = liblmo.match(*large, **settings, context=liblmo.Context(device=DEVICE))
    expected = liblmo.match(*large, **settings)
    assert (found.method, expected.method) == ("device", "direct")
    assert found.distance == pytest.approx(expected.distance, rel=1e-5)


def test_the_program_takes_a_device(large, tmp_path):
    files = [tmp_path / "x.npy", tmp_path / "y.npy"]
    for file, cloud in zip(files, large, strict=True):
        np.save(file, cloud)
    command = [Path(os.environ["LMO_BUILD"], "tools/flow/lmo-flow"), *files, "--exact", "--steps=0"]
    for name, code, words in [(DEVICE, 0, f"all pairs, on {DEVICE}"), ("cuda", 1, "choices are")]:
        flags = ["--precision=f32", "--device", name]
        done = subprocess.run([*command, *flags], capture_output=True, text=True)
        assert (done.returncode > 0) == code and words in done.stderr


def test_ctrl_c_ends_a_sum_on_the_device(large):
    context = liblmo.Context(device=DEVICE)
    liblmo.mmd(*large, context=context)
    endless = np.tile(large[0], (1000, 1))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        liblmo.mmd(endless, endless + 1, context=context)
    signal.signal(signal.SIGINT, before)


def test_a_loss_of_cuda_tensors_uses_their_gpu_while_that_works(large, monkeypatch):
    x, y = torch.from_numpy(large)
    expected, evaluate, methods = liblmo.torch.mmd(x, y).item(), _core.objective_evaluate_seeded, []

    def watch(objective, *arguments):
        value = evaluate(objective, *arguments)
        methods.append(_core.objective_method(objective))
        if len(methods) == 3:
            raise MemoryError("the device is full")
        return value

    def check():
        assert liblmo.torch.mmd(x.as_subclass(OnCard), y).item() == pytest.approx(expected, 1e-5)

    monkeypatch.setattr(_core, "objective_evaluate_seeded", watch)
    check()  # OpenCL has no such card
    _context.for_gpu(63).device = DEVICE
    check()
    with pytest.warns(RuntimeWarning, match="is full; the losses go on with the CPU"):
        check()
    assert methods == ["direct", "device", "device", "direct"]
