"""Keeps Harbor and LiteLLM from calling home. Import it before either of them."""

import os

os.environ["HARBOR_TELEMETRY"] = "0"
for _table in (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
):
    os.environ.setdefault(f"LITELLM_LOCAL_{_table}", "True")
