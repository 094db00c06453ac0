import inspect
import pydoc
import subprocess
import sys


def test_the_signature_has_data_first_and_sizes_by_keyword(calls):
    parameters = inspect.signature(calls.scale).parameters.values()
    by_position = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]
    assert by_position == ["x", "bias", "out", "factor"]
    assert [each.name for each in parameters][4:] == [
        "count",
        "type",
        "veclen",
        "block",
        "op",
        "stream",
    ]
    assert next(iter(inspect.signature(calls.split).parameters)) == "points"


def test_help_shows_each_kernels_parameters(calls):
    text = pydoc.render_doc(calls.scale, renderer=pydoc.plaintext)
    for part in ("scale(x: 'Array'", "factor: 'float' = 1.5", "[count], contiguous, optional"):
        assert part in text
    assert "job.from" in pydoc.render_doc(calls, renderer=pydoc.plaintext)


def test_generated_stubs_let_mypy_find_a_wrong_argument(calls, root, tmp_path, monkeypatch):
    stubs = [sys.executable, "-m", "kernpack.stubs", calls.path, "-o", tmp_path / "mine.pyi"]
    subprocess.run(stubs, check=True)
    (tmp_path / "user.py").write_text(
        "import mine\n"
        "sums, counts = mine.package.split(0)\n"
        "print(mine.scale.choice(0, factor=2).grid)\n"
        "mine.scale(0, factr=2)\n"
    )
    monkeypatch.setenv("MYPYPATH", str(root / "python"))
    monkeypatch.delenv("PYTHONPATH")
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--follow-imports=silent",
        "user.py",
        "mine.pyi",
    ]
    result = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True, check=False)
    errors = [line for line in result.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1 and 'user.py:4: error: Unexpected keyword argument "factr"' in errors[0]
