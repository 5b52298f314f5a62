from flows.check import _source


def test_a_comment_or_docstring_changes_no_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited").mkdir()

    def fingerprint(code):
        (tmp_path / "edited/__init__.py").write_text(code)
        return _source("edited")

    plain = fingerprint("x = 1")
    assert fingerprint('"""Why."""\n\nx = (1)  # because') == plain != fingerprint("x = 2")
