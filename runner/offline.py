"""Keeps Harbor and LiteLLM from calling home."""

import os

_TABLES = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")


def stay_offline() -> None:
    """Call it before either is imported."""
    os.environ.update({f"LITELLM_LOCAL_{table}": "True" for table in _TABLES})
    # In its default mode LiteLLM loads any .env file above its own folder, which could redirect a key.
    os.environ.update(HARBOR_TELEMETRY="0", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
