from sitevec.crawler.frontier.cycle.dispatcher import Dispatcher
from sitevec.crawler.frontier.cycle.leaser import Grant
from sitevec.crawler.frontier.leases import Failed, Lease, Unchanged
from sitevec.features.store import causes


def with_leases(count):
    dispatcher = Dispatcher(16, in_order=False)
    leases = [Lease(n, n, f"http://a/{n}", "a", *[0] * 8, None) for n in range(count)]
    dispatcher.accept([Grant("a", 4, leases, 0, 0)])
    return dispatcher


def test_a_commit_can_wait_until_a_host_has_no_lease_left():
    dispatcher = with_leases(2)
    dispatcher.end(Unchanged(dispatcher.start()))
    assert dispatcher.can_wait
    dispatcher.end(Unchanged(dispatcher.start()))
    assert not dispatcher.can_wait


def test_a_commit_cannot_wait_after_a_failure_that_slows_a_host():
    dispatcher = with_leases(9)
    dispatcher.end(Failed(dispatcher.start(), causes.SERVER_ERROR, transient=True))
    assert not dispatcher.can_wait
