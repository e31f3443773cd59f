"""What import-linter cannot check."""

import ast
from collections import Counter
from pathlib import Path

import kinfolk


def test_outside_the_lab_no_class_name_is_defined_twice():
    root = Path(kinfolk.__file__).parent
    names = Counter(
        node.name
        for file in root.rglob("*.py")
        if not file.is_relative_to(root / "lab")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ClassDef)
    )
    assert "Pipeline" in names
    assert [name for name, count in names.items() if count > 1] == []
