"""The account of a finished run: the reporter's if it can give one, else one built from the checkpoints."""

from agent_pod.agent.kit import Kit
from protocol.errors import TapproofError
from protocol.result import Analysis, RunResult
from skills.account import NO_MORE_CALLS, account_for, plain_account


async def account(kit: Kit, result: RunResult) -> Analysis:
    plain = plain_account(result, tuple(map(kit.record.masked, kit.record.checkpoints)))
    if not kit.spec.explained or result.cause in NO_MORE_CALLS:
        return plain
    kit.turn("Report", None)
    result = kit.record.masked(result.model_copy(update={"analysis": plain}))
    try:
        return await account_for(kit.client, kit.spec.task or kit.spec.name, result)
    except TapproofError:
        return plain
