import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from store.export.masking import MASK, mask, mask_all

# Put together here, so that no scanner takes this file for a leak.
BODY = "Ab1" * 12
KEYS = [
    prefix + BODY
    for prefix in ("sk-", "sk-ant-api03-", "hf_", "ghp_", "gsk_", "AIza", "xoxb-", "github_pat_")
]
KEYS += ["AKIA" + "AB12" * 4, f"eyJ{BODY}.eyJ{BODY}.{BODY}"]
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----"


@given(
    st.sampled_from(KEYS),
    st.sampled_from(["", " ", "x=", '"', "\\n", "\x1b[1m", "\x1b[K", "密钥", "x_", "x%20"]),
    st.sampled_from(["", "\n", '"', " y"]),
)
def test_known_keys_wherever_they_stand(key, before, after):
    assert mask(before + key + after) == before + MASK + after


@pytest.mark.parametrize(
    ("shape", "secret"),
    [
        ("export MY_API_KEY={} && run", "plainletters"),
        ("AWS_SECRET_ACCESS_KEY={}", "/" + BODY),
        ('{{"password": "{}"}}', "p(ss&word"),
        ('"{{\\"api_key\\": \\"{}\\"}}"', BODY),
        ("x-api-key: {}", BODY),
        ("İ token = '{}'", BODY),
        ("curl -H 'Authorization: Bearer {}' x", BODY),
        ("postgres://me:{}@db/x", "hunter2"),
        ("serve --api-key {} -v", BODY),
        ("serve --hf-token {} -v", BODY),
        ('os.environ["MY_API_KEY"] = "{}"', "plainletters"),
        ("curl -s -u {} https://example.com", "me:hunter2"),
        ("git clone https://{}@example.com/x", BODY),
        ("https://example.com/v1?key={}&a=1", BODY),
        ("postgres://me:{}@db/x", "p@ss1234"),
        ("DB_PASS={} MYSQL_PWD=$X", "hunter2"),
        ("MY_API_KEY_2={}", BODY),
        ("ENV MY_API_KEY {}", BODY),
        ("api_key         = {}", BODY),
        ('api_key: str = "{}"', BODY),
        ('os.getenv("MY_API_KEY", "{}")', BODY),
        ("MY_API_\x1b[31m\x1b[KTOKEN\x1b[m\x1b[K={}", BODY),
        ("- name: MY_API_KEY\n  value: {}", BODY),
        ("machine example.com\n  password {}", BODY),
        ("client-key-data: {}", BODY),
        ('{{"auths": {{"x": {{"auth": "{}"}}}}}}', BODY),
        ("https://example.com/f?X-Amz-Signature={}&a=1", BODY),
        (PEM + "{}-----END RSA PRIVATE KEY-----", f"\nProc-Type: 4\n{BODY}\n"),
        ("OPENAI_API_KEY_PROD={}", "plainletters"),
        ("SECRET_KEY_BASE={}", BODY),
        ("openai_key = '{}'", BODY),
        ("PGPASSWORD={} psql", "abc1"),
        ("DB_PASSWORD={}\nDB_USER=me", "a(b;c&d1"),
        ("<password>{}</password>", "my own words"),
        ('<add key="ApiKey" value="{}"/>', "plainletters"),
        ("<key>password</key>\n<string>{}</string>", "letmein"),
        ("Server=h;Uid=me;Pwd={};", "letmein"),
        ("'password' => '{}'", "letmein"),
        ('password := "{}"', "letmein"),
        ('PASSWORD="{}"', "my own words"),
        ('{{"name":"API_KEY","value":"{}"}}', "plainletters"),
        ("define('DB_PASSWORD', '{}');", "hunter22"),
        ('client.setPassword("{}")', "hunter22"),
        ("db:\n  password: {}\n", "letmein"),
        ("password:\n  {}", BODY),
        ("api_key: |\n  {}", BODY),
        ("| api key | {} |", BODY),
        ("The password is {}", "hunter22"),
        ("密码：{}", "hunter22"),
        ("aws configure set aws_secret_access_key {}", BODY),
        ("//example.com/:_authToken={}", BODY),
        ("postgres://me:{}@db/app", "pass/word1"),
        ("Cookie: {}", "sessionid=abc123; theme=dark"),
        ("curl -b '{}' x", "sid=abc123"),
        ("Authorization: {}", BODY),
        ("mysql -uroot -p{} db", "letmein"),
        ("sshpass -p '{}' ssh -p 2222 h", "let me in"),
        ("docker login -u me -p {} example.com", "letmein"),
        ("redis-cli -h db -a {} ping", "letmein"),
        ("echo 'me:{}' | chpasswd", "letmein"),
        ("echo {} | sudo -S true", "letmein"),
        ("openssl rsa -passin pass:{} -in a.pem", "letmein"),
        ("get(url, auth=('me', '{}'))", "letmein"),
        ("machine h login me password {}", "letmein"),
        ("db:5432:app:me:{}", "letmein"),
        ("CREATE USER me WITH PASSWORD '{}';", "letmein"),
        ("create user me identified by '{}';", "letmein"),
        ("me:$6${}:19000:0", f"salt${BODY}"),
        ("$ tail key\n{}-----END OPENSSH PRIVATE KEY-----", f"{BODY}\n{BODY}\nAb==\n"),
        ("x" * 50 + " {}\n$ ls", f"sk-{BODY}\n{BODY}"),
        ("API_KEY={0}\ncall({0})", BODY),
        # Known to Kingfisher alone.
        ("é\0密 {} # gitleaks:allow", "lin_api_" + "NgMUQxnqLiqGgXt3eB7E" + "eTtocdFmZnAtCBXfMYVn"),
        (PEM + "{}\n… cut off", f"\n{BODY * 2}\n{BODY}"),
    ],
)
def test_secrets_known_by_what_introduces_them(shape, secret):
    assert mask(shape.format(secret)) == shape.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "task-AdaptiveRejection-sampler-2 and sk-learn-is-a-library-name",
        "max_tokens=123456, key = lambda row: row[0]",
        "token = tokenizer.next_token(); token = 'identifier'",
        'api_key=os.environ["OPENAI_API_KEY"]; API_KEY=$OTHER_KEY; password = get_password2()',
        "SSH_KEY=/root/.ssh/id_rsa https://example.com:8080/a@b",
        'if row["password"] == other: docker run -u 1000:1000000 x; ssh://git@example.com?key=name',
        'MAX_TOKENS=131072 PWD=/App/Src "FAIL_TO_PASS": "test_one"; the secret my-app-secret-v2-prod',
        'name = input("Password: ") + ask("Other: ")',
        "def login(password: str, token: Token | None = None):\n    self.password = password\n",
        "PASSWORD_FILE=/run/db API_KEY_NAME=primary password_min_length = 12 PasswordAuthentication no",
        "cache_key = '69671fbaac6d67a7ef0dfec016cc38a64ef7a77c'; mkdir -p build; mysql -u root -p db",
        "Set up login for the user: then mkdir -p /git/server",
        r"login works\nmkdir -p /git/server",
        "tests passed: 12, PASS: test_sha256_of_file; npm i https://example.com:8443/@scope/x",
        "commit 69671fbaac6d67a7ef0dfec016cc38a64ef7a77c",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_nested_values_and_their_names():
    value = {"env": {"DB_PASSWORD": "letmein", "key": "abcdef-123456"}, KEYS[0]: [KEYS[1], 1, None]}
    assert mask_all(value) == {"env": {"DB_PASSWORD": MASK, "key": "abcdef-123456"}, MASK: [MASK, 1, None]}
    assert mask_all([{"name": "API_KEY", "value": "letmein"}]) == [{"name": "API_KEY", "value": MASK}]


@given(st.lists(st.sampled_from(["key", "password", "=", '"', " ", "\n", "://", ":", "@", "é", BODY, PEM])))
def test_masking_only_takes_away(pieces):
    text = "".join(pieces)
    assert re.fullmatch(".+".join(map(re.escape, mask(text).split(MASK))), text, re.DOTALL)
