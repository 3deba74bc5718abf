import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))


@pytest.fixture
def user():
    from account import Account
    account = Account()
    try:
        account.boot()
        yield account
    finally:
        account.close()
