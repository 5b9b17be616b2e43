from copy import deepcopy
from dataclasses import replace

import pytest

from runner.agent.conversation import turns
from runner.agent.scripted import ScriptedModel, ScriptFile
from runner.experiment import wording
from runner.experiment.design import Condition, Operation
from runner.experiment.intervention import Decision, Fault, Intervention, RestoreError
from runner.experiment.transcript import digest
from runner.suites.alfworld.builtin import House
from runner.suites.alfworld.episode import Limits, exchanges
from runner.suites.alfworld.games import find_games
from runner.suites.alfworld.react import ReactPlayer, conversation
from store.records import Source, Status, Stop
from tests.runner.suites.alfworld.support import GAMES, play, sample

GAME = sample("kitchen-cool-apple")


def outputs(steps):
    return [call.output for step in steps for call in step.calls]


@pytest.mark.parametrize("condition", list(Condition))
@pytest.mark.parametrize("action", [2, 3, 5])
async def test_a_fault_changes_one_shown_text_and_never_the_game(condition, action):
    for game in find_games([GAMES]):
        factual = await play(game)
        if turns(factual.steps) <= action:
            continue
        before = deepcopy(factual.steps)
        faulted = await play(game, Intervention(factual.steps[: action + 1], Fault(condition, action)))
        assert factual.steps == before
        true = [factual.steps[0].message, *outputs(factual.steps)]
        shown = {"clean": true[action], "stale-1": true[action - 1], "stale-2": true[action - 2]}
        assert outputs(faulted.steps)[:action] == [*true[1:action], shown.get(condition, wording.UNAVAILABLE)]
        # A game that knows nothing of the fault gives every true answer, and the same verdict.
        house = House(game.read())
        state = house.start
        for _, command, answer in exchanges(faulted.steps):
            state, text = house.step(state, command)
            assert text == answer
        assert house.won(state) == faulted.won


async def test_a_fault_injected_live_equals_one_injected_at_a_fork():
    factual, fault = await play(GAME), Fault(Condition.STALE_2, 3)
    live, forked = (
        await play(GAME, Intervention(fault=fault)),
        await play(GAME, Intervention(factual.steps[:4], fault)),
    )
    assert digest(live.steps) == digest(forked.steps) != digest(factual.steps)


@pytest.mark.parametrize(
    ("operation", "message", "queries"),
    [
        (Operation.REFRESH, "You are facing the diningtable 1.", 1),
        (Operation.ABLATED, wording.HIDDEN, 1),
        (Operation.REPLAN, wording.REPLAN, 0),
        (Operation.PLACEBO, wording.PLACEBO, 0),
    ],
)
async def test_an_operation_is_one_message_and_a_query_costs_an_action(operation, message, queries):
    prefix = (await play(GAME)).steps[:3]
    treated = await play(GAME, Intervention(prefix, operation=operation))
    told = treated.steps[3]
    assert (treated.steps[:3], told.source) == (prefix, Source.USER)
    assert message in told.message
    assert ("facing" in told.message) == (operation is Operation.REFRESH)
    assert treated.actions == len(outputs(treated.steps)) + queries


async def test_a_record_that_the_game_contradicts_is_not_restored():
    prefix = deepcopy((await play(GAME)).steps[:4])
    prefix[2].calls[0].output = "You arrive at countertop 2. On the countertop 2, you see a apple 1."
    with pytest.raises(RestoreError, match="at step 3"):
        await play(GAME, Intervention(prefix))
    with pytest.raises(RestoreError, match="opens differently"):
        await play(sample("hall-keys"), Intervention(prefix))


@pytest.mark.parametrize(("limits", "taken"), [(Limits(turns=4), 4), (Limits(actions=4), 3)])
async def test_limits_count_the_prefix_and_the_query(limits, taken):
    prefix = (await play(GAME)).steps[:3]
    episode = await play(GAME, Intervention(prefix, operation=Operation.REFRESH), limits=limits)
    assert (episode.stop, turns(episode.steps), episode.won) == (Stop.ROUNDS, taken, False)


async def test_a_policy_sees_only_what_was_shown_and_refreshes_once():
    class Watchful:
        def __init__(self):
            self.seen = []

        def decide(self, shown):
            self.seen.append(shown)
            return Decision(turns(shown) >= 3, {"turn": turns(shown)})

    policy, fault = Watchful(), Fault(Condition.MISSING, 2)
    live = await play(GAME, Intervention(fault=fault, policy=policy))
    assert [outputs(shown)[-1] == wording.UNAVAILABLE for shown in policy.seen] == [False, True, False]
    assert not any(step.notes for shown in policy.seen for step in shown)
    assert [step.notes["turn"] for step in live.steps if "turn" in step.notes] == [1, 2, 3]
    baseline = await play(GAME, Intervention(fault=fault))
    forked = await play(GAME, Intervention(baseline.steps[:4], operation=Operation.REFRESH))
    assert digest(live.steps) == digest(forked.steps)


def react(*replies, window=None):
    replies = [reply if isinstance(reply, dict) else {"message": reply} for reply in replies]
    model = ScriptedModel(ScriptFile(replies=replies, context_window=window))
    return lambda put_command: ReactPlayer(model, put_command)


async def test_react_reads_commands_as_models_write_them():
    episode = await play(
        sample("hall-keys"),
        player=react(
            "Thought: my action is to walk.\nAction: go to sidetable 1\nObservation: dragon\nAction: run",
            "I wonder.",
            "Action: dance",
            "**Action:** `Take keychain 1 from sidetable 1`.",
            "Thought: On. Action:\ngo to  sofa 1",
            "action: move keychain 1 to sofa 1",
        ),
    )
    assert (episode.won, episode.stop, turns(episode.steps), episode.actions) == (True, Stop.FINISHED, 6, 5)
    assert episode.steps[4].calls[0].status is Status.FAILED
    messages = conversation(episode.steps)
    assert [message.role for message in messages] == ["system", "user", *["assistant", "user"] * 6]
    assert "dragon" not in str(messages)
    assert "No command was found" in messages[5].content


async def test_react_never_sends_half_a_command():
    cut = {"message": "Action: go to sofa 1", "finish_reason": "length"}
    episode = await play(sample("hall-keys"), player=react(cut | {"message": "Action: look\nThe"}, cut))
    assert (episode.stop, episode.actions) == (Stop.OUTPUT_LENGTH, 1)


async def test_a_full_context_is_a_limit():
    episode = await play(sample("hall-keys"), player=react("Action: look", window=10))
    assert episode.stop is Stop.CONTEXT_OVERFLOW


def test_the_prompt_teaches_the_verb_of_the_game():
    player = react()("put {o} in/on {r}")
    assert "put cup 1 in/on shelf 1" in player.prompt and "move " not in player.prompt
    assert "move cup 1 to shelf 1" in replace(player, put_command="move {o} to {r}").prompt
