import pytest


@pytest.fixture
def user():
    from account import Account
    account = Account()
    try:
        account.boot()
        yield account
    finally:
        account.close()
