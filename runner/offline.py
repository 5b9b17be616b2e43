"""Keeps Harbor and LiteLLM from calling home. Import it before either of them."""

import os

os.environ["HARBOR_TELEMETRY"] = "0"
os.environ["LITELLM_OFFLINE_MODE"] = "true"
# In its default mode LiteLLM loads any .env file above its own folder, which could redirect a key.
os.environ["LITELLM_MODE"] = "PRODUCTION"
for _table in (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
):
    os.environ[f"LITELLM_LOCAL_{_table}"] = "True"
