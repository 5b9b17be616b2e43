"""Asking each question of each selected trial, once."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import takewhile

from runner.agent.client import Client
from runner.agent.connect import open_client
from runner.agent.discovery import discover
from runner.agent.endpoint import Endpoint
from runner.agent.model import ContextOverflowError, ModelError, ServerDownError, SpendingLimitError
from runner.agent.spending import BUDGET, Budget, Price, cost_at
from runner.concurrency import for_each
from runner.judge.prompt import BYTES_A_TOKEN, MaskedRun, checked, prompt
from runner.model_table import listed_price, listed_window
from store.db.database import Store, StoreBusy
from store.db.selection import Selection
from store.queries.own_tags import kept_tags
from store.queries.trials import load_trials
from store.records import KeptAnswer, OwnTag, StoredTrial, UserError
from store.writing.answers import keep_reply, kept_reply, save_answers
from store.writing.own_tags import versions

USUAL_REPLY = 150
_UNKNOWN_WINDOW = 32_768
_LONGEST_REPLY = 4096


@dataclass(slots=True)
class Asked:
    tag: str
    trial: str
    answer: KeptAnswer


@dataclass(slots=True)
class AskResult:
    answers: list[Asked] = field(default_factory=list)
    requests: int = 0
    reused: int = 0
    shortened: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    stopped: str | None = None
    """Why the rest were not asked."""

    def charge(self, tokens_in: int | None, tokens_out: int | None, cost: float | None, cut: bool) -> None:
        self.requests += 1
        self.shortened += cut
        self.input_tokens += tokens_in or 0
        self.output_tokens += tokens_out or 0
        self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost


def questions(store: Store, names: Sequence[str]) -> dict[str, OwnTag]:
    """With no names, all of them."""
    known = {name: tag for name, tag in kept_tags(store).items() if tag.question}
    if not known:
        raise UserError('There is no question to ask. Add one with `runner tag --question "…" --keep TITLE`.')
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"No tag {unknown[0]!r} has a question. These do: {', '.join(known)}.")
    return {name: known[name] for name in names or known}


class Asking:
    def __init__(
        self, store: Store, tags: Mapping[str, OwnTag], selection: Selection, model: str, endpoint: Endpoint
    ) -> None:
        """`model` is the name that the user gave, which marks the answers."""
        self._store, self._tags, self._model, self._endpoint = store, tags, model, endpoint
        self._given_window, self._versions = endpoint.context_window, versions(tags)
        where, params = selection.where()
        rows = store.query(
            f"select trial_id, outcome from trials where {where} and not running and n_steps > 0 order by 1",
            params,
        )
        self._wanted = {
            trial_id: names
            for trial_id, outcome in rows
            if (names := [name for name, tag in tags.items() if outcome in (tag.outcome or [outcome])])
        }
        if not self._wanted:
            raise UserError("No finished trial matches. `runner summary` shows what the store holds.")
        self._result = AskResult()

    async def estimate(self) -> AskResult:
        """A server is asked for its list of models, and nothing else."""
        if not self._endpoint.provider:
            self._endpoint = await discover(replace(self._endpoint, retries=0))
        for name, stored, run in self._work():
            if kept_reply(self._store, self._digest(name, stored)):
                self._result.reused += 1
                continue
            messages, cut = prompt(run, self._tags[name].question, self._window - self._reply_tokens)
            tokens = (
                sum(len(message.content.encode(errors="replace")) for message in messages) // BYTES_A_TOKEN
            )
            self._result.charge(tokens, USUAL_REPLY, cost_at(self._price, tokens, USUAL_REPLY), cut)
        return self._result

    async def run(
        self, at_once: int, max_cost: float | None, progress: Callable[[int, int], None]
    ) -> AskResult:
        """Each answer is stored as it comes, so the same command goes on after any stop."""
        self._endpoint = await discover(self._endpoint)
        sampling = replace(self._endpoint.sampling, max_tokens=self._reply_tokens)
        if not self._endpoint.provider:  # Many hosted models take no temperature.
            sampling = replace(sampling, temperature=0.0)
        BUDGET.set(Budget(max_cost))
        work, result, total = self._work(), self._result, sum(map(len, self._wanted.values()))

        async def ask(item: tuple[str, StoredTrial, MaskedRun]) -> None:
            try:
                result.answers.append(Asked(item[0], item[1].trial.name, await self._answer(client, *item)))
            except (ServerDownError, SpendingLimitError) as error:
                result.stopped = str(error)
            progress(len(result.answers), total)

        async with open_client(replace(self._endpoint, sampling=sampling)) as client:
            await for_each(takewhile(lambda _: not result.stopped, work), ask, at_once)
        result.answers.sort(key=lambda asked: (asked.tag, asked.answer.trial_id))
        return result

    @property
    def _window(self) -> int:
        return self._endpoint.context_window or listed_window(self._model) or _UNKNOWN_WINDOW

    @property
    def _reply_tokens(self) -> int:
        return min(self._window // 6, _LONGEST_REPLY, self._endpoint.longest_reply or _LONGEST_REPLY)

    @property
    def _price(self) -> Price | None:
        endpoint = self._endpoint
        return endpoint.price or (
            listed_price(endpoint.provider, endpoint.model) if endpoint.provider else None
        )

    def _work(self) -> Iterator[tuple[str, StoredTrial, MaskedRun]]:
        for stored in load_trials(self._store, self._wanted):
            run = MaskedRun.of(stored)
            yield from ((name, stored, run) for name in self._wanted[stored.trial_id])

    def _digest(self, name: str, stored: StoredTrial) -> str:
        """Not of the prompt, which changes with the suspects whenever a rule or a label does."""
        run = stored.trial_id, len(stored.trial.steps)
        return sha256(
            ascii([self._model, self._tags[name].question, self._given_window, run]).encode()
        ).hexdigest()

    async def _answer(self, client: Client, name: str, stored: StoredTrial, run: MaskedRun) -> KeptAnswer:
        digest = self._digest(name, stored)
        if kept := kept_reply(self._store, digest):
            self._result.reused += 1
        else:
            try:
                kept = json.dumps(await self._reply(client, self._tags[name].question, run))
            except (ServerDownError, SpendingLimitError):
                raise
            except ModelError as error:  # Nothing is stored, so the next command asks again.
                return KeptAnswer(run.trial_id, reason=str(error), found=None, made_by=self._model)
            await self._keep(run.trial_id, digest, kept)
        text, cut = json.loads(kept)
        answer = checked(text, run, self._model, cut)
        save_answers(self._store, name, [answer], self._versions[name])
        return answer

    async def _keep(self, trial_id: int, digest: str, reply: str) -> None:
        """A reply is paid for, so it waits for a held store."""
        while True:
            try:
                return keep_reply(self._store, trial_id, digest, reply)
            except StoreBusy as busy:
                logging.getLogger(__name__).warning(f"waiting: {busy}")
                await asyncio.sleep(10)

    async def _reply(self, client: Client, question: str, run: MaskedRun) -> tuple[str, bool]:
        """Only the server can count tokens. A prompt that it refuses is made shorter."""
        for share in (1, 0.6, 0.3):
            messages, cut = prompt(run, question, int((self._window - self._reply_tokens) * share))
            try:
                reply = await client.reply(messages)
            except ContextOverflowError:
                continue
            cost = reply.receipt.cost_usd if reply.receipt else None
            self._result.charge(reply.input_tokens, reply.output_tokens, cost, cut)
            return reply.message, cut
        raise ModelError("the run does not fit the model's window, even shortened; give --context-window N")
