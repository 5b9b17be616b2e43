"""The client for an endpoint."""

from runner.agent.client import Client
from runner.agent.endpoint import Endpoint
from runner.offline import stay_offline


def open_client(endpoint: Endpoint) -> Client:
    """Each kind's library takes seconds to load, so only the one that is needed does."""
    if endpoint.provider:
        stay_offline()  # Also where Harbor's own command runs our agent.
        from runner.agent.hosted import HostedModel

        return HostedModel(endpoint)
    from runner.agent.served import ServedModel

    return ServedModel(endpoint)
