"""Headers, label columns and formats: a file is read as it was meant, or refused with the cause."""

import gzip
import io
import re
import sys
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

import verifiedml as vml
from verifiedml.files import DataOptions, read_data
from verifiedml.numerics.arrays import dense

X, Y = [[0.5, -2.0], [1.25, 0.0], [3.0, 4.1]], [0.75, -1.0, 2.0]
ROWS = "0.5,-2,0.75\n1.25,0,-1\n3,4.1,2\n"
LABEL_FIRST = "0.75,0.5,-2\n-1,1.25,0\n2,3,4.1\n"
R_ROWS = '"1" 0.5 -2 0.75\n"2" 1.25 0 -1\n"3" 3 4.1 2\n'
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y)
RIDGE = DataOptions(features=2, is_classifier=False)


@pytest.fixture
def read(tmp_path):
    """`content` is text, bytes, or a function that writes to a path."""

    def from_content(content, name="data.txt", **options):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(path, replace(RIDGE, **options))

    return from_content


def values(data):
    return dense(data.X).tolist(), data.y.tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0,1,price\n" + ROWS, {}),
        ("400.5,410.5,y\n" + ROWS, {}),
        ("V1,V2,V3\n" + ROWS, {}),
        ("x1,x2,y1\n" + ROWS, {}),
        ("Na,K,price\n" + ROWS, {}),
        (",0,1,2\n0,0.5,-2,0.75\n1,1.25,0,-1\n2,3,4.1,2\n", {}),
        ("Unnamed: 0,a,b,c\n0,0.5,-2,0.75\n1,1.25,0,-1\n2,3,4.1,2\n", {}),
        ('"a" "b" "y"\n' + R_ROWS, {}),
        ('"a" "b" "y"\n' + R_ROWS, {"names": ["a", "b"]}),
        ('"a" "b" "y"\n' + R_ROWS.replace(".", ","), {}),
        ("Sales, north, draft\ny,a,b\n" + LABEL_FIRST, {}),
        ("Sales, north, draft\n\na,b,price\n" + ROWS, {}),
        ("Report,draft,\na,b,price\n" + ROWS, {}),
        ("Results of the third run\n" + ROWS.replace(",", " "), {}),
        ("# note\n" * 200 + "y,a,b\n" + LABEL_FIRST, {}),
        ("# y a b\n# EUR kg cm\n" + LABEL_FIRST, {}),
        (",Unnamed: 0,a,b,c\n0,0,0.5,-2,0.75\n1,1,1.25,0,-1\n2,2,3,4.1,2\n", {}),
        ("x,y,class\n" + ROWS, {}),
        ("# of rooms,b,price\n" + ROWS, {"names": ["# of rooms", "b"]}),
        ("x,y,price\n" + ROWS, {"label": "price"}),
        ("x,y,price\n" + ROWS, {"names": ["x", "y"]}),
        ("a,Label,b\n0.5,0.75,-2\n1.25,-1,0\n3,2,4.1\n", {}),
        ("0,1,2\n" + ROWS, {"header": range(1, 2)}),
        ("1,2,3\n" * 100 + "y,a,b\n" + LABEL_FIRST, {"header": range(101, 102)}),
        ("y,a,b\nEUR,kg,cm\n" + LABEL_FIRST, {"header": range(1, 3)}),
        ('a,b,y,n\n0.5,-2,0.75,"1,2,3,4\n5,6,7,8"\n1.25,0,-1,5"\n3,4.1,2,\n', {"names": "ab"}),
    ],
)
def test_layouts(read, text, options):
    assert values(read(text, **options)) == (X, Y)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0,1,2\n" + ROWS, {}, "--header 1 if it is the header, or --header 0"),
        ("0,1,2\n5,6,7\n", {}, "--header 1"),
        ("0,1,0\n0.5,1,2\n", {}, "--header 1"),
        ("2019,2020,2021\n0.5,1,2\n", {}, "--header 1"),
        ("2019,2020,price\n" + ROWS, {}, "row 1: this loss needs a number.*--header 1"),
        ("y,a,b\nEUR,kg,cm\n" + LABEL_FIRST, {}, "--header 2 if .* --header 1-2"),
        ("a,b,price\nunknown,unknown,unknown\n" + ROWS, {}, "row 1 and row 2"),
        ("y,a,b,c\n" + ROWS, {}, "row 1 has 4 cells, but the table has 3"),
        ('a b y ""\n' + R_ROWS, {"names": "ab"}, "row 1 has 3 cells, but the table has 4"),
        ("x,y,price\n" + ROWS, {}, "'y', by its name, or 'price'.*--label"),
        ("0,1,kind\n5,1,p\n6,1,q\n7,1,p\n", {"is_classifier": True}, "third label.*--header 1"),
        ("price,0,1\n" + LABEL_FIRST, {}, "--label"),
        ("price,x1,x2\n" + LABEL_FIRST, {}, "--label"),
        ("y,x,price\n" + ROWS, {}, "--label"),
        ("spend,target,sales\n" + ROWS, {}, "--label"),
        ("class,age,fare\n" + ROWS, {}, "--label"),
        ("a,b,y\nNA,NA,NA\n" + ROWS, {}, "row 2, column 1"),
        ("a,b,y\n" + ROWS + "a,b,y\n" + ROWS, {}, "row 5, column 1"),
        ("a,b,y\n" + ROWS + "#N/A,#N/A,#N/A\n", {}, "row 5, column 1"),
        ("id,a,b,y\n#one,NA,1,2\n#two,1,2,3\nc,1,2,4\n", {"names": "ab"}, "row 2, column 2"),
        ('a,b,y,n\n1,2,3,x\n4,5,6,"x\n7,8,9,x\n', {"names": "ab"}, "row 3 .* unmatched quote"),
        ("x,y,label\n" + ROWS, {"names": "x", "features": 1}, "--label"),
        ("a,b,y,weight\n1,2,3,4\n", {}, "--weights"),
        ("a,b,y\n" + ROWS, {"names": ["a", "A"]}, "name the same column"),
    ],
)
def test_two_readings_or_a_faulty_row_are_refused(read, text, options, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        read(text, **options)


def test_no_header_keeps_a_first_row_that_counts(read):
    assert read("0,1,2\n" + ROWS, header=range(0)).X.tolist() == [[0, 1], *X]


def test_a_last_column_of_many_values_is_no_rival_to_a_classifiers_label(read):
    data = read("a,class,b\n0.5,1,-2\n1.25,0,0\n3,1,4.1\n", is_classifier=True)
    assert values(data) == (X, [1, -1, 1])


@settings(max_examples=400)
@given(
    title=st.sampled_from(["", "My data\n", "# a note\n\n"]),
    header=st.sampled_from([None, ["a", "b", "y"], ["a", "b", "kind"]]),
    text_columns=st.integers(0, 5),
    delimiter=st.sampled_from(",;\t"),
    faults=st.dictionaries(
        st.integers(0, 2), st.sampled_from(["", "NA", "?", "-", "inf", "#N/A", "#REF!"]), min_size=1
    ),
    at=st.integers(0, 7),
)
def test_a_faulty_row_is_named_wherever_it_stands(
    tmp_path_factory, title, header, text_columns, delimiter, faults, at
):
    text = text_columns if header else 0
    rows = [[f"p{i}"] * text + [f"{i}.5", f"-{i}", ("no", "yes")[i % 2]] for i in range(8)]
    for column, fault in ({0: "NA"} | faults if set(faults) == {2} else faults).items():
        rows[at][text + column] = fault
    rows[at][text] = rows[at][text] or "NA"  # a row without any value is just an empty row
    top = [[f"n{j}" for j in range(text)] + header] if header else []
    path = tmp_path_factory.getbasetemp() / "faulty.csv"
    path.write_text(title + "".join(delimiter.join(row) + "\n" for row in top + rows))
    options = replace(RIDGE, is_classifier=True)
    if header:
        options = replace(options, names=header[:2], label=header[2])
    with pytest.raises(
        vml.InvalidInput, match=rf"row {title.count(chr(10)) + len(top) + at + 1}\b"
    ):
        read_data(path, options)


def test_true_and_false(read):
    data = read("a,b,y\nTrue,0.5,TRUE\nFalse,false,FALSE\n tRue ,TRUE,True\n")
    assert values(data) == ([[1, 0.5], [0, 0], [1, 1]], [1, 0, 1])
    data = read("True,1,True\nFalse,2,False\n", is_classifier=True, positive="false")
    assert values(data) == ([[1, 1], [0, 2]], [-1, 1])


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("header", ["y a b", "y,a,b", "Three new rows\n3 3 3\n\ny, a, b"])
@pytest.mark.parametrize("footer", ["", "end of data", "n = 3\n1 2 3"])
def test_savetxt(read, delimiter, header, footer):
    table = np.column_stack([Y, X])
    data = read(lambda to: np.savetxt(to, table, delimiter=delimiter, header=header, footer=footer))
    assert values(data) == (X, Y)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("a.csv", "cp1252"), ("a.csv.gz", "utf-16"), ("a.csv.bz2", "latin-1")],
)
def test_encodings_and_compression(read, encoding, name):
    frame = FRAME.rename(columns={"a": "Größe"})[["b", "y", "Größe"]]
    data = read(lambda to: frame.to_csv(to, encoding=encoding), name, names=["Größe", "b"])
    assert values(data) == (X, Y)


@pytest.mark.parametrize(
    ("text", "options", "source"),
    [
        (ROWS, {}, "Features: column 1, column 2. Label: column 3. Rows 1 to 3."),
        ("1,5,3,2\n", {"features": 3}, "Features: columns 1 to 3. Label: column 4. Rows 1 to 1."),
        (
            "Title\nn,b,a,y,sample_weight\np,1,2,3,4\nq,5,6,7,8\n",
            {"names": "ab"},
            "Features: 'a', 'b'. Label: 'y'. Weights: 'sample_weight'. Not used: 'n'. Rows 3 to 4.",
        ),
    ],
)
def test_the_columns_that_were_used_are_named(read, text, options, source):
    assert read(text, **options).source == source


@pytest.mark.parametrize("first", [0, 1])
def test_where_libsvm_indices_start(read, first):
    padded = np.pad(X, [(0, 0), (1, 1)])

    def dump(comment):
        return lambda to: dump_svmlight_file(
            padded, Y, str(to), zero_based=first == 0, comment=comment
        )

    assert values(read(dump("note"), features=4)) == (padded.tolist(), Y)
    assert values(read(dump(None), features=4, first_index=first)) == (padded.tolist(), Y)
    with pytest.raises(vml.InvalidInput, match="--first-index"):
        read(dump(None), features=4)


def test_an_index_that_contradicts_the_header(read):
    with pytest.raises(vml.InvalidInput, match=r"row 3: index 0 .* count from 1"):
        read("# Column indices are one-based\n1 1:2\n1 0:2\n")


@pytest.mark.parametrize("index", [False, True])
def test_parquet(read, index):
    frame = FRAME.set_axis(pd.Index([7, 3, 5], name="id"))
    assert values(read(lambda to: frame.to_parquet(to, index=index), "a.parquet")) == (X, Y)


def test_parquet_types(read):
    frame = pd.DataFrame(
        {"a": np.float32([0.1, 2]), "b": [True, False], "y": pd.Categorical(["spam", "ham"])}
    )
    data = read(frame.to_parquet, "a.parquet", is_classifier=True)
    assert values(data) == ([[float(np.float32(0.1)), 1], [2, 0]], [1, -1])


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"b": pd.array([1, None, 2], "Int64")}, r"row 2, column 2 \(b\): the value is missing"),
        ({"b": ["1", "x", "2"]}, r"column 2 \(b\) does not hold numbers"),
        ({"y": [1, 2, None]}, "row 3: the label is missing"),
    ],
)
def test_parquet_faults(read, column, cause):
    with pytest.raises(vml.InvalidInput, match=cause):
        read(FRAME.assign(**column).to_parquet, "a.parquet")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


CELLS = [["Trial 3"], [], ["a", "b", "y"], *FRAME.to_numpy().tolist()]


@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_a_workbooks_numbers_have_no_decimal_mark(read, decimal):
    assert read(workbook(S=[[1.234, True, 5]]), "a.xlsx", decimal=decimal).X.tolist() == [
        [1.234, 1]
    ]


def test_workbooks(read):
    data = read(workbook(Notes=[["About"]], Data=CELLS), "a.xlsx")
    assert (values(data), data.source[:14]) == ((X, Y), "Sheet: 'Data'.")
    assert values(read(lambda to: FRAME.to_excel(to, startrow=2, startcol=3), "a.XLSX")) == (X, Y)

    two = workbook(Test=CELLS[:-1], Train=CELLS)
    assert values(read(two, "a.xlsx", sheet="train")) == (X, Y)
    with pytest.raises(vml.InvalidInput, match=r"--sheet .* 'Test', 'Train'"):
        read(two, "a.xlsx")
    with pytest.raises(vml.InvalidInput, match="row 7, column 1"):
        read(workbook(S=[*CELLS, ["#N/A"] * 3]), "a.xlsx")


def test_a_workbook_that_understates_its_size_loses_no_row(read):
    def write(path):
        with (
            zipfile.ZipFile(io.BytesIO(workbook(S=CELLS))) as old,
            zipfile.ZipFile(path, "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, re.sub(b'ref="A1:C6"', b'ref="A1:C5"', old.read(name)))

    assert values(read(write, "a.xlsx")) == (X, Y)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.gz", "a.bz2"])
@pytest.mark.parametrize("content", [ROWS, gzip.compress(ROWS.encode(), mtime=0)[:-9], b""])
def test_a_damaged_file(read, name, content):
    with pytest.raises(vml.InvalidInput, match=name):
        read(content, name)


@pytest.mark.parametrize(("name", "library"), [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow")])
def test_a_missing_extra_is_named(read, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(vml.InvalidInput, match="the extra `tables`"):
        read("", name)
