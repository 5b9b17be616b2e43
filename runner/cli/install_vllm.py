"""`runner install-vllm`."""

from runner.cli.output import say


def install_vllm() -> None:
    """Install or upgrade vLLM for --serve.

    It gets a virtual environment of its own, since it cannot share one with Harbor. This downloads several
    gigabytes.
    """
    from runner.batch import vllm

    say(f"vLLM is in {vllm.install_vllm()}, where --serve finds it.")
