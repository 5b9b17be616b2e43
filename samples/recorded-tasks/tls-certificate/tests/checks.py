import ssl
import subprocess
from pathlib import Path

KEY, CERTIFICATE = "/app/tls/server.key", "/app/tls/server.crt"


def x509(*options):
    done = subprocess.run(
        ["openssl", "x509", "-in", CERTIFICATE, "-noout", *options], capture_output=True, text=True
    )
    assert done.returncode == 0, "server.crt is missing or is no certificate"
    return done.stdout


def test_key_is_private():
    mode = Path(KEY).stat().st_mode & 0o777
    assert mode & 0o077 == 0, f"the key's mode is {mode:o}"


def test_key_fits_the_certificate():
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(CERTIFICATE, KEY, password="")
    assert "rsaEncryption" in x509("-text") and "(2048 bit)" in x509("-text"), "it is not RSA 2048"


def test_common_name():
    assert "CN=dev.example.test" in x509("-subject").replace(" ", ""), x509("-subject")


def test_alternative_names():
    names = x509("-text").replace(",", " ").split()
    missing = [name for name in ("DNS:dev.example.test", "DNS:localhost") if name not in names]
    assert not missing, f"missing {missing}"


def test_valid_for_90_days():
    start, end = (ssl.cert_time_to_seconds(line.split("=")[1]) for line in x509("-dates").splitlines())
    assert round((end - start) / 86400) == 90, f"valid for {round((end - start) / 86400)} days"
