import subprocess

import pytest

from tests.support import program


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """For localhost, and trusted by our client. Its key is beside it."""
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    command = [program("openssl"), "req", "-x509", *key, *subject, "-out", "certificate.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
    return tmp_path / "certificate.pem"
