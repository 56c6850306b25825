import numpy as np
import pytest

import verifiedml as vml
from verifiedml.files import DataOptions, read_data, read_model
from verifiedml.numerics.arrays import dense

X, Y = [[0.5, -2.0], [1.25, 0.0], [3.0, 4.0]], [1, -1, 1]


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        path = tmp_path / "data.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_data(path, DataOptions(**{"features": 2, "is_classifier": True} | options))

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y\n0.5,-2,1\n1.25,0,-1\n3,4,1\n",
        "0.5,-2,1\n1.25,0,0\n3,4,1",
        "\ufeffa,b,Y\r\n0.5,-2,+1\r\n\r\n1.25,0,-1.0\r\n,,\r\n3,4,1\r\n",
        "sep=;\na;b;y\n0,5;-2;1\n1,25;0;-1\n3;4;1\n",
        '"a","b","y"\n"0,5","-2","1"\n"1,25","0","-1"\n"3","4","1"\n',
        "a\tb\ty\n0.5\t−2\t1\n1.25\t0\t-1\n3\t4\t1\n",
        "# a b y\n 5e-1  -2 1\n1.25   0 -1\n3 4 1 \n",
        "Trial 3,,\nExported,2024,\n\na, b, y\n0.5, -2, 1\n1.25, 0, -1\n3, 4, 1\n",
        "My data\n0.5,-2,1\n1.25,0,-1\n3,4,1\n",
        "Label,a,b\nyes,0.5,-2\nno,1.25,0\nYes ,3,4\n",
        "0.5,-2,spam\n1.25,0,ham\n3,4,spam\n",
        "a,b,kind,,\n0.5,-2,TRUE,,\n1.25,0,FALSE,,\n3,4,TRUE,,\n",
        ",a,b,y\n,0.5,-2,1\n,1.25,0,-1\n,3,4,1\n",
        ",0,1,target\n0,0.5,-2,2\n1,1.25,0,1\n2,3,4,2\n",
        "+1 1:0.5 2:-2\n-1 1:1.25 # no second\n\n+1 qid:7 2:4 1:3\n",
        "# from zero\n1 0:0.5 1:-2\n0 0:1.25\n1 0:3 1:4\n",
    ],
)
def test_the_same_data_however_it_is_saved(read, text):
    data = read(text)
    assert (dense(data.X).tolist(), data.y.tolist(), data.weights) == (X, Y, None)


def test_named_columns_and_labels(read):
    data = read(
        "n,kind,a,b\n2,x,0.5,-2\n3,z,1.25,0\n0,x,3,4\n", label="Kind", weights="1", positive="X"
    )
    assert (data.X.tolist(), data.y.tolist(), data.weights.tolist()) == (X, Y, [2, 3, 0])
    assert data.note == "Labels: 'x' is +1, 'z' is -1."


def test_the_models_names_pick_the_columns(read):
    text = "id,B,y,a,note\nr1,-2,1,0.5,\nr2,0,0,1.25,odd\nr3,4,1,3,\n"
    assert read(text, names=["a", "b"]).X.tolist() == X
    with pytest.raises(vml.InvalidInput, match="0 columns are headed 'c'"):
        read(text, names=["a", "c"])


@pytest.mark.parametrize(("decimal", "first"), [(",", 1.234), (".", 1234)])
def test_an_ambiguous_number_follows_the_option(read, decimal, first):
    assert read("1,234;2;1\n5;6;0\n", decimal=decimal).X[0, 0] == first


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n1,2,1\n3,,0\n", r"row 3, column 2 \(b\): the value is missing"),
        ("a,b,y\nNA,2,1\n3,4,0\n", r"row 2, column 1 \(a\): the value is missing"),
        (",2,1\n3,4,0\n5,6,1\n", "row 1, column 1: the value is missing"),
        ("NA,NA,1\n3,4,0\n5,6,1\n", "row 1, column 1: the value is missing"),
        ("1,2,1\n3,inf,0\n", "row 2, column 2: 'inf' is not a finite number"),
        ("a,b,y\n1,2,1\n3,4,\n5,6,0\n", "row 3: the label is missing"),
        ("a,b,y\n1,2,1\n\n3,4\n5,6,0\n", "row 4 has 2 cells"),
        ("1,2\n3,4,1\n5,6,0\n", "row 1 has 2 cells"),
        ("a,b,y\n1,2,1\n3,4,0,9\n5,6,0\n", "row 3 has 4 cells"),
        ("a,b,y\n1,2,1\n3,4,0\nTotal,6,1\n", "row 4, column 1"),
        ("a,b,y\n1,2,p\n3,4,q\n5,6,r\n", "row 4: 'r' is a third label"),
        ("a,b,y\n1,2,Spam\n3,4,ham\n", "--positive"),
        ("a,b,y\n1,2,spam\n", "--positive"),
        ("y,a,class\n1,2,1\n", "--label"),
        ("a,b,c,y\n1,2,3,1\n", "3 columns beside the label, but the model has 2"),
        ("1,234;2;1\n5;6;0\n", "row 1.*--decimal"),
        ("1.234;2,5;1\n5;6;0\n", "row 1.*--decimal"),
        ("1 1:2\n0 3:1\n", "row 2: index 3"),
        ("1 0:2\n0 2:1\n", "row 2: index 2"),
        ("1 1:2\n1 1:2\n0 2:\n", "row 3: '2:'"),
        ("1 1:2\n0 2:nan\n", "row 2: '2:nan'"),
        ("1 1:2 1:3\n", "row 1: an index appears twice"),
        ("", "no rows"),
        ("a,b,y\n", "no rows"),
        ("a,b,y\n1,2,1\n".encode("utf-16-le"), "not text"),
    ],
)
def test_a_fault_names_its_row(read, text, cause):
    with pytest.raises(vml.InvalidInput, match=f"data.txt: .*{cause}"):
        read(text)


def test_archives(tmp_path):
    path, options = tmp_path / "data.NPZ", DataOptions(features=2, is_classifier=True)

    def read(**arrays):
        with path.open("wb") as file:
            np.savez(file, **arrays)
        return read_data(path, options)

    data = read(x=X, Y=["b", "a", "b"], sample_weight=[1, 2, 3])
    assert (data.X.tolist(), data.y.tolist(), data.weights.tolist()) == (X, Y, [1, 2, 3])
    with pytest.raises(vml.InvalidInput, match="no array y, only X, labels"):
        read(X=X, labels=Y)
    with pytest.raises(vml.InvalidInput, match="plain arrays"):
        read(X=X, y=np.array(Y, dtype=object))
    with pytest.raises(vml.InvalidInput, match=r"X\[0, 1\] is NaN"):
        read(X=[[0, np.nan]], y=[1])
    path.write_text("1,2,3")
    with pytest.raises(vml.InvalidInput, match=r"not an \.npz archive"):
        read_data(path, options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"C": 1}', "unknown key 'c'"),
        ('{"w": 1, "W": 2}', "given twice"),
        ('{"lam": 1e99999999999999999999}', "exponent is too large"),
        ("[1]", "must be a JSON object"),
        ('{"w": [1,]}', "not JSON.*line 1"),
        ("[" * 10**6, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_model(tmp_path, text, cause):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(vml.InvalidInput, match=cause):
        read_model(tmp_path / "model.json")
