import pytest

from mintok.errors import with_flags

FLAGS = {"min_count": "--min-count", "force": "--force", "pretokenizer": "--pretokenizer"}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("`min_count` is 0, and `force=True` replaces it", "--min-count is 0, and --force replaces it"),
        ('give `pretokenizer="none"` or `min_count=3`', "give --pretokenizer none or --min-count 3"),
        ("`regex` is no flag, and '`force`' is a user's token", "`regex` is no flag, and '`force`' is a user's token"),
    ],
)
def test_the_command_shows_arguments_as_flags(message, shown):
    assert with_flags(message, FLAGS) == shown
