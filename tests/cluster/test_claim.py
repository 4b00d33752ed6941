from sweep.run.cluster.claim import Claim, Node, allot
from sweep.run.hardware import Gpu, Hardware
from sweep.run.placement import Machines, Needs

GIB = 2**30
MODEL = Needs("model", gpu_bytes=4 * GIB, jobs=1000)


def node(cpus, gpus=0, gib=80, problem=""):
    cards = tuple(Gpu(n, f"GPU-{n}", "card", gib * GIB, 0) for n in range(gpus))
    return Node("id", "a", cpus, gpus, Hardware(256, cards, None, problem))


def test_without_gpus_each_trial_takes_a_core_of_those_that_ray_has():
    allotment = allot([node(4), node(2)], Machines(), MODEL)
    assert (allotment.claim, allotment.most) == (Claim(1, 1), 1000)
    assert allotment.reason.startswith("6 workers of 1 thread on a Ray cluster of 2 nodes: Ray has no GPU")


def test_workers_threads_and_no_gpus_are_honoured():
    allotment = allot([node(16, 2)], Machines(gpus="none", workers=3, threads=4), MODEL)
    assert (allotment.claim, allotment.most) == (Claim(4, 4), 3)


def test_more_threads_than_any_node_has_cores_still_fit():
    assert allot([node(2)], Machines(threads=8), MODEL).claim == Claim(8, 2)


def test_small_models_share_a_gpu_as_the_smallest_allows():
    assert allot([node(32, 2)], Machines(), MODEL).claim == Claim(1, 1, 0.125)
    assert allot([node(32, 2), node(32, 1, gib=16), node(64)], Machines(), MODEL).claim == Claim(1, 1, 0.3333)


def test_few_trials_are_spread_over_all_gpus():
    assert allot([node(32, 4)], Machines(), Needs("model", GIB, jobs=8)).claim.gpus == 0.5


def test_own_code_gets_a_whole_gpu_and_its_share_of_the_cores():
    assert allot([node(32, 4)], Machines(), Needs("command")).claim == Claim(8, 8, 1)


def test_per_gpu_is_reached_even_with_fewer_cores():
    nodes = [node(2, 1)]
    claim = allot(nodes, Machines(per_gpu=6), Needs("command")).claim
    assert claim.fits(nodes[0]) == 6
    assert claim.alone(nodes).gpus == 1


def test_a_torch_that_cannot_use_the_gpus_is_warned_of():
    allotment = allot([node(4, 1, problem="the installed torch is a CPU-only build")], Machines(), MODEL)
    assert allotment.claim.gpus == 0 and "CPU-only build" in allotment.warnings[0]


def test_trials_that_could_collide_run_one_at_a_time_unless_workers_are_given():
    needs = Needs("command", serial_reason="they could collide")
    assert "they could collide" in allot([node(8)], Machines(), needs).reason
    assert [allot([node(8)], Machines(workers=n), needs).most for n in (None, 4)] == [1, 4]


def test_a_cluster_that_has_yet_to_grow_is_asked_for_cores():
    assert allot([], Machines(threads=2), MODEL).claim == Claim(2, 2)
