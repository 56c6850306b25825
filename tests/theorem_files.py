"""Small files of claims, as a user would write them."""

from textwrap import dedent

HEAD = "from hypothesis import assume, strategies as st\nfrom verifiedml.testing import claim\n"


def toy(id="toy/small", body="check.true(True, 'fine')", n="st.integers(0, 10**9)", name="toy"):
    """The source of a claim on one argument n."""
    return (
        f"@claim({id!r}, instances=st.fixed_dictionaries(dict(n={n})), examples=12, "
        f"cross_check=False)\ndef {name}(check, n):\n    {body}\n"
    )


def below(limit):
    """A body for `toy`."""
    return f"check.true(n < {limit}, 'n is small')"


def write(path, *parts, head=HEAD):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head + "".join(map(dedent, parts)), encoding="utf-8")
    return path
