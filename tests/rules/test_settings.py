import pickle

import pytest

from rules.settings import Settings, parse_settings
from store.records import Action, UserError
from tests.rules.trials import reviewed, sh, tool, write

TEXT = """
pass_threshold = 0.8

[context_windows]
"qwen3-*" = 40_960

[tools]
hand_in = "finish"

[programs]
peek = "read"
"""


def test_a_file_is_read_however_it_was_saved():
    settings = parse_settings(TEXT)
    assert settings == Settings(0.8, {"qwen3-*": 40960}, {"hand_in": "finish"}, {"peek": Action.READ})
    assert parse_settings("\ufeff" + TEXT.replace("\n", "\r\n")) == settings
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert parse_settings("") == Settings()


def test_the_users_tools_and_programs_reach_the_tags():
    result = reviewed(write(), sh("peek"), tool("hand_in"), settings=parse_settings(TEXT), model="Qwen3-8B")
    assert [finding.tag for finding in result.findings] == ["false_claim"]
    assert result.context_window == 40960


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("pass_threshold 1", "line 1"),
        ("pass_treshold = 1", "'pass_treshold'; did you mean 'pass_threshold'"),
        ("pass_threshold = 'high'", "must be a number"),
        ("pass_threshold = nan", "must be a number"),
        ("pass_threshold = true", "must be a number"),
        pytest.param("pass_threshold = -" + "9" * 400, "must be a number", id="past a float"),
        pytest.param("pass_threshold = " + "9" * 5000, "not valid TOML", id="past an integer"),
        ("tools = 3", "tools must be a table"),
        ("[tools]\npass_threshold = 1", "move it to the top"),
        ("[tools]\nx = 'finsh'", "did you mean 'finish'"),
        ("[programs]\nx = 3", "choose from other, discover"),
        ("[context_windows]\nm = '32k'", "'m' must be a number of tokens"),
        ("[context_windows]\nm = 0", "'m' must be a number of tokens"),
        ("[context_windows]\ngpt-4.1 = 9", "quote a name that has a dot"),
    ],
)
def test_a_mistake_is_named(text, named):
    with pytest.raises(UserError, match=named):
        parse_settings(text)
