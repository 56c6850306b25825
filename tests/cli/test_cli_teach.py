import shlex
from fractions import Fraction

import numpy as np
import pytest

import verifiedml as vml
from verifiedml.cli import typed


def test_the_csv_holds_the_set_to_the_last_digit(cli, tmp_path):
    done = cli(*shlex.split("teach --loss Logistic --lam 1/3 --w 2,-1 --b -2 -o set.csv"))
    assert done.returncode == 0
    data = vml.teach(vml.Learner("logistic", Fraction(1, 3), intercept=True), [2, -1], -2)
    assert (tmp_path / "set.csv").read_text().startswith("x1,x2,y\n")
    written = np.loadtxt(tmp_path / "set.csv", delimiter=",", skiprows=1)
    assert written.tolist() == np.column_stack([data.X, data.y]).tolist()


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("--lam 0.1 --w 10 --size", "10\n"),
        ("--lam 1 --w 1,1 --penalty '2,1;1,1' --size", "5\n"),
        ("--lam 1e-300 --w 1e160 --size", f"{10**20}\n"),
        ("--lam 1 --w 4 --boundary", "x1,y\n1,1\n"),
    ],
)
def test_typed_numbers_are_exact(cli, arguments, output):
    assert cli("teach", "--loss", "svm", *shlex.split(arguments)).stdout == output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--lam 0 --w 1", "needs lam > 0"),
        ("--lam 1 --w 1,nan", "entry 2 of --w is NaN"),
        ("--lam 1 --w 0 --b 3", "no set teaches"),
        ("--lam 1 --w 1e9", "too large to build"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_old_file(cli, tmp_path, arguments, cause):
    (tmp_path / "set.csv").write_text("old")
    done = cli("teach", "--loss", "svm", "-o", "set.csv", *arguments.split())
    assert (done.returncode, (tmp_path / "set.csv").read_text()) == (2, "old")
    assert cause in done.stderr


@pytest.mark.parametrize("text", ["0.5,-2", "[0.5, -2]", " (1/2 −2.) ", "5E-1 , -2"])
def test_vectors_as_people_type_them(text):
    assert typed.vector(text, "w") == [0.5, -2]


@pytest.mark.parametrize("text", ["", "1,,2", "0,5 1,5", "1/0", "1e999999999", "2**3", "inf"])
def test_what_is_not_a_vector(text):
    with pytest.raises(vml.InvalidInput, match="--w"):
        typed.vector(text, "--w")


def test_matrices_as_people_type_them():
    assert (
        typed.matrix("[[2, 1], [1, 3]]", "A") == typed.matrix("2 1; 1 3", "A") == [[2, 1], [1, 3]]
    )
