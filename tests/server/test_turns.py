import asyncio

from notebook_agent.server.turns import Turns


async def test_short_rounds_run_one_after_another():
    turns, order = Turns(slots=1, seconds=60), []

    async def work(name):
        async with turns.take():
            order.append(name)
            await asyncio.sleep(0.01)
            order.append(name)

    await asyncio.gather(*map(work, "abc"))
    assert "".join(order) == "aabbcc"


async def test_a_long_round_lets_the_next_begin_and_gives_its_slot_back_once():
    turns = Turns(slots=1, seconds=0.01)
    async with turns.take(), turns.take():
        pass
    await turns._slots.acquire()
    assert turns._slots.locked()
