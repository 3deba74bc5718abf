"""The tests of kolu refresh that concern the link: its notes while it waits, and a window that stays."""
from test_refresh import (agents, test_it_waits_and_says_for_what,  # noqa: F401
                          test_keys_typed_during_the_restart_go_to_the_new_agent)
