import gc
import math
import weakref

import numpy as np
import pytest
import reference
from liblmo import Context, Kernel, Norm, Objective, Particles, Stepper
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx


def bowl(call):
    return call.weights @ (call.positions**2).sum(1) / 2, call.at


def descent(x, step_size=0.5):
    return Stepper(Particles(x), Norm.lp(2), 1, step_size)


def test_particles():
    cloud = Particles(np.float32([[1, 2], [3, 4]]), [1, 3])
    assert (len(cloud), cloud.dimension, cloud.dtype) == (2, 2, np.float32)
    assert_array_equal(cloud.weights, [0.25, 0.75])
    cloud.positions = [[5, 6], [7, 8]]
    assert_array_equal(cloud.positions, [[5, 6], [7, 8]])


def test_particles_move_in_place_or_refuse():
    whole = np.ones((4, 2))
    Stepper(Particles(whole[::2], copy=False), Norm.lp(2), 1, 0.5).step(np.ones((2, 2)))
    assert_array_equal(whole[:, 0], [0.5, 1, 0.5, 1])
    for other in ([[1.0]], np.ones((2, 2), int), np.broadcast_to(whole, (4, 2))):
        with pytest.raises(ValueError, match="writable"):
            Particles(other, copy=False)


def test_oracles(random):
    g = random.normal(size=(1, 6))
    u, s, vt = np.linalg.svd(g.reshape(2, 3), full_matrices=False)
    spectral = Norm.matrix("spectral", 2, 3)
    assert_allclose(spectral.oracle(g), -(u @ vt).reshape(1, 6))
    assert_allclose([spectral.primal(g)[0], spectral.dual(g)[0]], [s[0], s.sum()])
    spectral.set_polar_method("express", 1e-6)
    assert_allclose(spectral.oracle(g, 1), -s.sum() * (u @ vt).reshape(1, 6), atol=1e-4)
    sign = Norm.lp(math.inf)
    sign.set_radius(2)
    blocks = Norm.blocks([(sign, 2), (Norm.scion("sign", 1, 4), 4)])
    assert_allclose(blocks.oracle(g), -np.sign(g) * [2, 2, 0.25, 0.25, 0.25, 0.25])
    own = Norm.callback(np.sign, lambda x: abs(x).max(1))
    assert_array_equal(own.oracle(g), -np.sign(g))
    assert own.primal(g) == abs(g).max()


def test_a_discrepancy(clouds):
    x, y = clouds
    objective = Objective.mmd(Kernel("gaussian", 2), y)
    value, gradient = objective.evaluate(x)
    assert value == approx(objective.value(x)) == reference.mmd(x, y, "gaussian", 2) / 2
    assert_allclose(objective.gradient_at(x, x[:3]), gradient[:3])
    means = [np.exp(-(reference.distances(y, each) ** 2) / 8).mean(1) for each in clouds]
    assert_allclose(objective.witness(x, y)[0], means[0] - means[1])
    assert objective.method == "direct"
    both = Objective.sum([objective, Objective.callback(bowl)], [2, 3])
    assert_allclose(both.gradient(x), 2 * gradient + 3 * x)
    assert both.check_gradient(x[:4])[0] < 1e-6
    with pytest.raises(ValueError, match="lengths differ"):
        Objective.sum([objective], [1, 2])


@pytest.mark.parametrize("floor", [0, 0.99, 1])
def test_the_step_follows_an_adaptive_lambda_down_to_its_floor(clouds, floor):
    objective = Objective.drmmd(Kernel("gaussian", 2), clouds[1], 0.1)
    objective.set_adaptive_lambda(1, 0.01)
    objective.set_least_step_ratio(floor)
    stepper, reports = descent(clouds[0].copy(), 0.1), []
    stepper.set_monitor(reports.append)
    stepper.run(objective, 30)
    assert reports[-1].lambda_ < 0.098
    assert reports[-1].step_size == approx(max(reports[-1].lambda_, 0.1 * floor))


def test_drmmd_settings(clouds):
    objective = Objective.drmmd(Kernel("gaussian", 2), clouds[1], 1)
    objective.set_lambda(0.1)
    expected = reference.drmmd(*clouds, "gaussian", 2, None, None, 0.1)
    assert objective.value(clouds[0]) == approx(expected / 2)
    assert objective.rank == 30
    objective.set_tolerance(1e-6)
    objective.set_max_rank(2)
    with pytest.raises(FloatingPointError, match="rank"):
        objective.value(clouds[0])


def test_a_network(random):
    z, y, x = random.normal(size=(20, 2)), random.normal(size=(20, 2)), random.normal(size=(5, 5))
    network = Objective.network(z, y, activation="tanh", loss="squared", bias=True, outputs=2)
    network.set_ridge(0.1)
    outputs = np.tanh(z @ x[:, :2].T + x[:, 2]) @ x[:, 3:] / 5
    assert_allclose(network.predict(x, z), outputs)
    assert network.value(x) == approx(((outputs - y) ** 2).sum() / 20 + 0.05 * (x**2).sum() / 5)


def test_scores(clouds):
    x = clouds[0]
    expected = -np.linalg.solve(np.cov(x.T, bias=True), (x - x.mean(0)).T).T
    assert_allclose(Objective.gaussian_score().gradient(x), expected)
    assert Objective.kde_score(2).gradient_at([[0.0]], [[1.0]])[0, 0] == approx(-1 / 4)


def test_the_update_rule():
    stepper = descent([[1.0]], 0.1)
    stepper.set_momentum(0.5)
    stepper.set_nesterov(True)
    stepper.set_weight_decay(2)
    stepper.set_schedule("step_size", "linear", 0.3, 3)
    assert stepper.run(Objective.callback(bowl), 3) == "steps_done"
    x, m = 1, 0
    for eta in (0.1, 0.2, 0.3):
        m = (m + x) / 2
        x = (1 - 2 * eta) * x - eta * (m + x) / 2
    assert stepper.particles.positions[0, 0] == approx(x)


def test_bounds_and_a_change_of_norm():
    stepper = descent(np.float32([[4, 4]]))
    stepper.set_norm(Norm.lp(math.inf), 0)
    stepper.set_bounds([3.75, -np.inf], 5)
    stepper.run(Objective.callback(bowl), 2)
    assert_array_equal(stepper.particles.positions, [[3.75, 3]])


def test_monitors_and_stopping_rules():
    stepper, reports = descent([[4.0]]), []
    stepper.set_monitor(lambda report: reports.append(report) or report.step == 2)
    assert stepper.run(Objective.callback(bowl), 10) == "stopped"
    assert [(each.value, each.stationarity) for each in reports] == [(8, 4), (2, 2), (0.5, 1)]
    stepper.set_monitor(None)
    stepper.set_stopping_rule("stationarity", 0.2)
    assert stepper.run(Objective.callback(bowl), 10) == "converged"
    assert stepper.steps_taken == 5


def test_checkpoints_resume_bit_for_bit(clouds, tmp_path):
    objective = Objective.mmd(Kernel(), clouds[1])
    whole, by_bytes, by_file = (Stepper.auto(Particles(clouds[0]), objective, 50) for _ in range(3))
    whole.run(objective, 20)
    by_bytes.load(whole.save())
    whole.save_file(tmp_path / "run.lmo")
    by_file.load_file(tmp_path / "run.lmo")
    for stepper in (whole, by_bytes, by_file):
        stepper.run(objective, 30)
        assert_array_equal(stepper.particles.positions, whole.particles.positions)
    with pytest.raises(ValueError):
        whole.load(whole.save()[:-1])
    with pytest.raises(OSError, match="missing.lmo"):
        whole.load_file(tmp_path / "missing.lmo")


@pytest.mark.parametrize("error", [ValueError("mine"), KeyboardInterrupt()])
@pytest.mark.parametrize("where", ["objective", "norm", "monitor"])
def test_a_callbacks_exception_reaches_the_caller_and_two_steps_stand(error, where):
    calls = []

    def at(place, result):
        calls.append(place)
        if calls.count(where) == (2 if where == "monitor" else 3):  # a monitor follows its step
            raise error
        return result

    stepper = Stepper(Particles([[4.0]]), Norm.callback(lambda g: at("norm", np.sign(g))), 1, 0.5)
    stepper.set_monitor(lambda report: at("monitor", None))
    with pytest.raises(type(error)) as caught:
        stepper.run(Objective.callback(lambda call: at("objective", call.at)), 10)
    assert caught.value is error
    assert (stepper.steps_taken, stepper.particles.positions[0, 0]) == (2, 1)


def test_a_gradient_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"gradient has the shape \(2,\)"):
        Objective.callback(lambda call: call.at[0]).gradient(np.ones((2, 2)))


def test_a_callback_may_keep_its_arrays():
    calls = []
    descent([[4.0]]).run(Objective.callback(lambda call: calls.append(call) or call.at), 3)
    assert [(call.step, call.at[0, 0]) for call in calls] == [(0, 4), (1, 2), (2, 1)]


def test_what_a_handle_borrows_lives_as_long_as_it_does():
    x = np.ones((2, 2))

    def steepest(g):
        return np.sign(g)

    borrowed = [weakref.ref(x), weakref.ref(steepest)]
    norm = Norm.blocks([(Norm.callback(steepest), 2)])
    stepper = Stepper(Particles(x, copy=False), norm, 0, 0.25)
    stepper.set_monitor(lambda report, cycle=stepper: None)
    del x, steepest, norm
    gc.collect()
    stepper.step(np.ones((2, 2)))
    assert borrowed[0]()[0, 0] == 0.75
    del stepper
    gc.collect()
    assert [each() for each in borrowed] == [None, None]


def test_contexts():
    context = Context(threads=3, isa="portable")
    assert (context.threads, context.isa) == (3, "portable")
    with pytest.raises(ValueError, match="another context"):
        Stepper(Particles([[1.0]], context=context), Norm.lp(2), 0, 1)
