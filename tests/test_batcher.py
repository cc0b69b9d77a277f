import asyncio

import pytest

from wavesweep.core.errors import RunError
from wavesweep.serving.batcher import Batcher, BusyError
from wavesweep.serving.limits import MAX_WAITING


def answers(run, items, cancelled=()):
    async def main():
        batcher = Batcher(run, lanes=1, most=8)
        tasks = [asyncio.create_task(batcher.submit(item)) for item in items]
        await asyncio.sleep(0.005)
        for number in cancelled:
            tasks[number].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(main())


async def upper(batch):
    await asyncio.sleep(0.01)
    if b"poison" in batch:
        raise ValueError("it broke")
    return [each.upper() for each in batch]


def test_a_request_that_breaks_its_batch_fails_alone():
    first, broken, last = answers(upper, [b"a", b"poison", b"b"])
    assert (first, last) == (b"A", b"B")
    assert isinstance(broken, RunError) and "it broke" in str(broken)


@pytest.mark.parametrize("cancelled", [1, 9])
def test_a_cancelled_request_leaves_the_others_their_own_answers(cancelled):
    items = [bytes([97 + number]) for number in range(12)]
    results = answers(upper, items, [cancelled])
    assert [each for each in results if isinstance(each, bytes)] == [x.upper() for x in items if x != items[cancelled]]


def test_a_full_queue_refuses_the_rest():
    results = answers(upper, [b"a"] * (MAX_WAITING + 20))
    assert results[:MAX_WAITING] == [b"A"] * MAX_WAITING
    assert all(isinstance(each, BusyError) for each in results[MAX_WAITING:])
