"""A gateway with nothing configured: SQLite, and pods that are its children."""

import signal

from tests.gateway.faults.drill import drilling


async def test_the_only_gateway_is_killed_and_the_next_adopts_its_pod_and_its_sessions():
    async with drilling(1, {}) as drill:
        async with drill.mid_run():
            (gateway,), pod = drill.replicas, drill.pod()
            await gateway.stop(signal.SIGKILL)
            await gateway.start()
        await drill.purchase()  # The pod serves new sessions too.
        await drill.check()
        assert drill.pod() == pod
