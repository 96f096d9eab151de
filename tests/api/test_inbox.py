import asyncio

from facewire.api.inbox import Arrival, Inbox

FIRST, SECOND = Arrival(0, b"", 0), Arrival(1, b"", 0)


def test_the_newest_frame_wins_and_commands_keep_their_order():
    async def run():
        inbox = Inbox(newest_wins=True)
        dropped = [await inbox.put(message) for message in ("a", FIRST, "b", SECOND, "c")]
        assert dropped == [False, False, False, True, False]
        assert [await inbox.get() for _ in range(len(inbox))] == ["a", "b", SECOND, "c"]

    asyncio.run(run())


def test_a_full_inbox_holds_the_sender_back():
    async def run(messages):
        async def send():
            for message in messages:
                await inbox.put(message)

        inbox = Inbox(newest_wins=False)
        sender = asyncio.create_task(send())
        await asyncio.sleep(0.01)
        assert not sender.done() and len(inbox) < len(messages)
        assert [await inbox.get() for _ in messages] == messages

    asyncio.run(run([FIRST, SECOND]))
    asyncio.run(run(list(map(str, range(20)))))
